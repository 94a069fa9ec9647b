package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.rxjava.internal.Options;
import io.reactivex.rxjava3.core.CompletableSource;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.functions.Function;
import java.net.URI;
import java.util.Objects;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import retrofit2.CallAdapter;

/**
 * Applies a {@link RetryPolicy} to every call of a Retrofit client that returns one of RxJava's five types.
 *
 * <pre>{@code
 * new Retrofit.Builder()
 *     .client(RetrofitRetry.tame(okHttpClient))
 *     .addCallAdapterFactory(RetrofitRetry.callAdapterFactory(POLICY))
 *     .addCallAdapterFactory(RxJava3CallAdapterFactory.create());
 * }</pre>
 *
 * <p>The adapter knows the request. It does not repeat a write after an I/O error or a timeout, does not send a one-shot
 * body twice, and hedges only reads. It also sees failures inside {@code Response} and {@code Result} items. When it stops
 * on a response, the caller gets what Retrofit alone would have made of that response. No operator of this library retries
 * a call that the adapter gave up on.
 *
 * <p>A service method can be marked {@link Idempotent} or {@link NoRetry}, and a call chooses another policy through a
 * {@code @Tag RetryPolicy} parameter. If the policy's pacer has a {@code maxCost}, a {@code @Tag Long} parameter is what
 * each attempt costs. For more options, start with {@link #of}. Instances are immutable. The {@linkplain
 * io.github.retryreactive.rxjava.retrofit package's documentation} says which failures are retried and which bodies are sent again.
 *
 * <h2>What the caller gets</h2>
 *
 * <p>Under {@code wrapFinalError()} an {@code HttpException} is still not wrapped. It carries the reason as its cause, so
 * {@code StopReason.of(error)} finds it. A {@code Response} or {@code Result} item has no place for the reason, so use a
 * listener there. A {@code Result} also holds a timeout or a gate's refusal. An expired {@code callTimeout} reaches the
 * caller as an error, although Retrofit's asynchronous adapter alone gives no signal for it.
 *
 * <p>A rule or {@code hintFrom} may read the error body, and the caller still gets all of it. Read it with {@code string()},
 * {@code bytes()} or a converter, or close it when you are done, so that the next rule starts from the beginning too.
 *
 * <h2>Tags</h2>
 *
 * <p>A {@code @Tag RetryPolicy} wins over {@link #policyPerKey}. Null stands for the policy that the call would otherwise have.
 *
 * <p>A call with a {@code @Tag Long} waits until its cost fits {@code maxCost} and the tokens that the server's headers report.
 * A null tag costs 1. A call whose cost is negative or above {@code maxCost} fails with an {@code IllegalArgumentException},
 * and is not sent. On Retrofit 3, a primitive {@code long} works too, but an {@code int} or an {@code Integer} is ignored.
 * Without a {@code maxCost}, the adapter ignores the tag, because your program may use a {@code Long} tag for something else.
 * To go by the headers alone, set a {@code maxCost} that is never reached.
 *
 * <h2>The policy's settings</h2>
 *
 * <ul>
 *   <li>{@code idleTimeout} needs {@link #tame}. It limits the gaps between a body's bytes, in a {@code @Streaming} body too.
 *       That limit runs on real time and raises a {@code SocketTimeoutException}. Without an {@code attemptTimeout}, it also
 *       limits the wait for the headers, with a {@code TimeoutException}. A shorter {@code readTimeout} on the client still applies.
 *   <li>A pacer gets the rate-limit headers of every response. A {@code @Streaming} method that returns a {@code ResponseBody}
 *       holds its concurrency slot until the body is read to its end, fails or is closed. Disposing of the call before you
 *       begin to read frees the slot too, but not the connection.
 *   <li>A hedge applies to GET, HEAD, OPTIONS, QUERY and {@link Idempotent} methods. A request with a body is hedged only if
 *       the body comes from a converter, a form, a string or bytes, and no argument is a stream. The loser's connection is
 *       closed, or on HTTP/2 its stream is reset.
 *   <li>A gate does not count an answer from OkHttp's cache, or a cache miss, for or against the service.
 * </ul>
 *
 * <p>OkHttp's dispatcher queues the requests that exceed its limits, hedges included. A pacer cannot hold back a request that
 * is already in that queue, even during a {@code Retry-After}. An attempt that times out in the queue does not count against a
 * gate or a pacer. On a client that is not tamed, that holds only while other calls are being answered.
 */
public final class RetrofitRetry {
    private final ClientOptions<Request> client;
    private final Options options;

    private RetrofitRetry(ClientOptions<Request> client, Options options) {
        this.client = client;
        this.options = options;
    }

    /** Returns an adapter's settings, to which you can add options before calling {@link #callAdapterFactory()}. */
    public static RetrofitRetry of(RetryPolicy policy) {
        return new RetrofitRetry(new ClientOptions<>(policy), Options.DEFAULT);
    }

    /** Returns a factory to add before Retrofit's {@code RxJava3CallAdapterFactory}. */
    public static CallAdapter.Factory callAdapterFactory(RetryPolicy policy) {
        return of(policy).callAdapterFactory();
    }

    /** Returns {@link #callAdapterFactory(RetryPolicy)}, waiting on the given scheduler. */
    public static CallAdapter.Factory callAdapterFactory(RetryPolicy policy, Scheduler scheduler) {
        return of(policy).scheduler(scheduler).callAdapterFactory();
    }

    /**
     * Returns a copy of a client that does not, by itself, repeat a request which the server may have read. It shares the
     * original's connections and threads, and still follows redirects, answers challenges and tries a host's other
     * addresses. Call this last, on a client that has all its interceptors.
     *
     * <p>On such a client the adapter also sends the same body on each attempt, can add headers, honours {@code
     * idleTimeout}, cuts an error body at 4 MiB, and retries a write that provably never left. Each reuse of an HTTP/1 connection costs a millisecond, to see if the server has closed it.
     * If the server closes it after that, or a middlebox dropped it silently, the request fails as one that may have been read.
     *
     * <table class="striped">
     *   <caption>What taming changes</caption>
     *   <tr><th>Case</th><th>OkHttp as it comes</th><th>Tamed</th></tr>
     *   <tr><td>The server reads a POST and drops the connection, with five connections pooled</td>
     *       <td>Sent 6 times (4.12.0) or 7 (5.5.1)</td>
     *       <td>Sent once</td></tr>
     *   <tr><td>408; or 503 with {@code Retry-After: 0}</td>
     *       <td>Sent twice. {@code retryOnConnectionFailure(false)} does not stop the 503's repeat</td>
     *       <td>Sent once</td></tr>
     *   <tr><td>503 with {@code Retry-After: 99999999999}</td>
     *       <td>Throws on OkHttp's thread, which ends an Android app; the adapter reports an {@code IOException}</td>
     *       <td>Stops as {@code RETRY_AFTER_TOO_LONG}</td></tr>
     *   <tr><td>A POST's connection is refused, or its TLS handshake fails</td>
     *       <td>Not retried, because a {@code ConnectException} can also follow a send or a redirect</td>
     *       <td>Retried, if nothing was sent</td></tr>
     *   <tr><td>An error response's body is cut</td>
     *       <td>The status is lost, so it counts as a cut connection</td>
     *       <td>The status and its hints decide</td></tr>
     *   <tr><td>The body of a retry</td>
     *       <td>Built again from the arguments, with a new multipart boundary</td>
     *       <td>The same as the first attempt's</td></tr>
     * </table>
     *
     * <p>Leave {@code retryOnConnectionFailure} on. A request that the server did not read is tried again within the attempt:
     * on a host's other addresses, on another connection if the server had closed the pooled one, and after HTTP/2's {@code
     * REFUSED_STREAM} or {@code GOAWAY}. Where OkHttp declines to, the policy retries the request as one that never left.
     * Neither does so for a one-shot body.
     *
     * <p>Follow-ups are still sent: redirects, your {@code Authenticator}'s answer to a 401 or 407, and a 421 on a connection
     * shared between hosts. A 307 or 308 sends the body again.
     *
     * <p>A write that never left is not retried if an interceptor was added after this call, if the client is hidden behind
     * another {@code Call.Factory}, or if it timed out in the dispatcher's queue. The adapter then cannot prove that nothing
     * was sent.
     */
    public static OkHttpClient tame(OkHttpClient client) {
        return Taming.applyTo(Objects.requireNonNull(client, "client"));
    }

    /**
     * Sets the scheduler that waits, and that starts each retry. The default is {@code Schedulers.computation()}. Under Retrofit's
     * {@code createSynchronous()}, an attempt that had to wait runs on {@code Schedulers.io()} unless you set a scheduler here.
     */
    public RetrofitRetry scheduler(Scheduler scheduler) {
        return new RetrofitRetry(client, options.withScheduler(scheduler));
    }

    /**
     * Adds work to do between each wait and the next attempt, as {@link io.github.retryreactive.rxjava.RxRetry#beforeRetry}
     * does.
     */
    public RetrofitRetry beforeRetry(Function<? super RetryEvent, ? extends CompletableSource> hook) {
        return new RetrofitRetry(client, options.withBeforeRetry(hook));
    }

    /**
     * Refreshes a credential once for all calls that fail in a way that the rule matches, and then repeats each once. The
     * client's interceptors run again for each attempt, so send the credential from one of those. See {@link
     * io.github.retryreactive.rxjava.RxRetry#refreshOn(RetryRule, CompletableSource)}.
     */
    @SuppressWarnings("overloads") // Nobody writes either type as a lambda.
    public RetrofitRetry refreshOn(RetryRule rule, CompletableSource refresh) {
        return new RetrofitRetry(client, options.withRefresh(rule, refresh));
    }

    /** Does what {@link #refreshOn(RetryRule, CompletableSource)} does, and ignores the publisher's items. */
    @SuppressWarnings("overloads") // Nobody writes either type as a lambda.
    public RetrofitRetry refreshOn(RetryRule rule, Publisher<?> refresh) {
        return new RetrofitRetry(client, options.withRefresh(rule, refresh));
    }

    /**
     * Gives a random {@code Idempotency-Key} to each POST or PATCH that has none, which makes it safe to repeat if the
     * server honours the key. Each call of a service method has one key, however often its result is subscribed to. Needs
     * a client from {@link #tame}.
     */
    public RetrofitRetry idempotencyKeys() {
        return new RetrofitRetry(client.withKeys(false), options);
    }

    /** Does what {@link #idempotencyKeys()} does, but puts each key in double quotes, as the IETF's draft requires. */
    public RetrofitRetry quotedIdempotencyKeys() {
        return new RetrofitRetry(client.withKeys(true), options);
    }

    /**
     * Tells the server how much time each attempt has left, and whether it is a retry or a hedge, so that services behind
     * it do not retry too. Use this only for your own services. Needs a client from {@link #tame}.
     */
    public RetrofitRetry propagate() {
        return new RetrofitRetry(client.withPropagation(), options);
    }

    /**
     * Sends the attempt's number, from 1, in a header. Needs a client from {@link #tame}.
     *
     * @throws IllegalArgumentException if the name cannot be a header's
     */
    public RetrofitRetry attemptHeader(String name) {
        return new RetrofitRetry(client.withAttemptHeader(name), options);
    }

    /**
     * Uses a policy, and so a budget and a gate, for each destination, in place of the one given to {@link #of}. It is
     * {@link #policyPerKey} with the destination for a key.
     *
     * @param factory builds a policy, with a new budget, for a destination such as {@code https://example.com:443}
     */
    public RetrofitRetry policyPerDestination(java.util.function.Function<? super String, RetryPolicy> factory) {
        return new RetrofitRetry(client.withPolicyPerDestination(RetryingAdapter::destinationOf, factory), options);
    }

    /**
     * Uses a policy for each key, such as a tenant, an API key or a route, so that one cannot use up the limits of all. It
     * replaces {@link #policyPerDestination}. A policy is kept while a call uses it, and so are the 1,024 others that were used
     * last. Policies of different keys take turns at a pacer that they share, even if they have the same name.
     *
     * <p>A call uses its policy while it waits too, and under a pacer until a {@code @Streaming} body ends. A forgotten key gets
     * a new policy, whose limits start afresh. If the key function or the factory throws, that call fails and nothing is sent.
     *
     * <p>The library never writes a key to a log or a meter. It does write a policy's name, so keep secrets out of that.
     *
     * @param key returns the key of a request as it is before OkHttp's interceptors run, which needs {@code equals} and {@code hashCode}; or null to use the policy given to {@link #of}
     * @param factory builds the policy for a key. If a key's first calls race, it may run more than once, and all use one result
     */
    public <K> RetrofitRetry policyPerKey(
            java.util.function.Function<? super Request, ? extends @Nullable K> key,
            java.util.function.Function<? super K, RetryPolicy> factory) {
        return new RetrofitRetry(client.withPolicyPerKey(key, factory), options);
    }

    /**
     * Sends each attempt to one of several base URIs, with the request's own path and query. That applies to a request whose
     * URL lies under one of them. Any other request is left alone, so its credentials go nowhere else. So give Retrofit one of
     * them as its base URL. Needs a client from {@link #tame}.
     *
     * <p>OkHttp's dispatcher counts every call under the base URL's host, so all targets share its {@code maxRequestsPerHost},
     * which is 5 by default. Raise that and {@code maxRequests} above the number of calls that you make at once, or a target that
     * hangs will hold up the calls to the others.
     *
     * @param targets such as {@code https://eu.example.com/api}. A supplier is asked once now
     * @throws IllegalArgumentException if one is not an HTTP or HTTPS URI, or has a user name, a query or a fragment
     */
    public RetrofitRetry targets(Targets<URI> targets) {
        return new RetrofitRetry(client.withTargets(targets), options);
    }

    /** Returns a factory to add before Retrofit's {@code RxJava3CallAdapterFactory}. */
    public CallAdapter.Factory callAdapterFactory() {
        return new RetryingAdapterFactory(client, options);
    }
}

package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Scheduler;

/**
 * Applies a {@link RetryPolicy} to every call of a {@link WebClient}.
 *
 * <pre>{@code
 * WebClient client = WebClient.builder().filter(WebClientRetry.filter(POLICY)).build();
 * }</pre>
 *
 * <p>The filter works on the Reactor Netty, JDK, Jetty and Apache connectors. The {@linkplain
 * io.github.retryreactive.reactor.webclient package's documentation} says how they differ. Filters added after this one
 * run again for each attempt. An instance of this class is the immutable long form, from {@link #of}.
 *
 * <h2>Failed responses</h2>
 *
 * <p>An attempt ends at the response's headers. Rules, {@code hintFrom} and listeners see a status of 400 or more as a
 * {@code WebClientResponseException} with the first 64 KiB of its body. The filter waits for those bytes for at most a
 * second, or for half of the attempt's remaining time. Every other status is a success. If the call stops on a response,
 * the caller gets the whole response, so {@code onStatus} handlers run once.
 *
 * <p>The filter lets go of a failed response before it waits. If a gate then refuses the retry, the caller gets a {@code
 * CallRejectedException}. If time has run out, the caller gets the exception that the rules saw.
 *
 * <p>A call is one Micrometer observation, which has the outcome of the last attempt.
 *
 * <h2>Time limits</h2>
 *
 * <p>{@code attemptTimeout} limits the wait for one attempt's headers, and {@code totalTimeout} limits the wait for the
 * last attempt's headers, counted from the start of the call. Both also apply to the body of an error response, so a 503
 * whose body stalls cannot hang the call. {@code retrieve()} then raises the 503 with an empty body, and code that reads
 * the body itself gets a {@code TimeoutException}.
 *
 * <p>{@code idleTimeout} limits each gap between the bytes of a body, while the caller is asking for more. Without an
 * {@code attemptTimeout}, it also limits the wait for the headers. Nothing here limits the total time of a successful
 * body.
 *
 * <h2>Request bodies</h2>
 *
 * <p>A body that is written as one buffer is sent again byte for byte, from a copy. That covers {@code bodyValue} of an
 * object, a string or bytes, a {@code Mono} and a form. A {@code Flux}, a {@code Resource} or a multipart body is a stream.
 * It is sent again only if the connector never began to read it, or if the request has {@link #replayableBody()}.
 *
 * <h2>A transformer above the filter</h2>
 *
 * <p>The filter cannot retry a successful response whose body breaks, but a transformer above it can. The transformer does
 * not retry what the filter gave up on, but each of its attempts has all the filter's attempts again. It makes the request
 * anew, so it does not repeat one whose streamed body has been used, or a write that is not safe.
 *
 * <p>The two can share one policy, with its budget, gate and pacer. With a pacer, put an {@code attemptTimeout} on the
 * filter's copy alone. A shared gate or pacer goes by the filter's outcome, which is known at the headers, so give the
 * transformer its own gate if broken bodies should open one.
 *
 * <p>Over a {@code Mono}, the transformer's time limits cover the whole body. That is true of {@code idleTimeout} too if
 * there is no {@code attemptTimeout}. Over a {@code Flux}, such as a language model's answer, the transformer by default
 * retries only until the first item, and its {@code attemptTimeout} limits the wait for that item.
 */
public final class WebClientRetry {
    private final ClientOptions<ClientRequest> client;
    private final Options options;

    private WebClientRetry(ClientOptions<ClientRequest> client, Options options) {
        this.client = client;
        this.options = options;
    }

    /**
     * Starts the long form, which takes more options.
     *
     * @throws IllegalStateException if Spring is older than 6.2
     */
    public static WebClientRetry of(RetryPolicy policy) {
        if (!WebClientErrors.SPRING_IS_SUPPORTED) {
            throw new IllegalStateException("WebClientRetry needs Spring Framework 6.2 or later, but found "
                    + WebClient.class.getPackage().getImplementationVersion()
                    + ". Upgrade Spring, or use ReactorRetry's operators");
        }
        return new WebClientRetry(new ClientOptions<>(policy), Options.DEFAULT);
    }

    /** Returns a filter for {@code WebClient.Builder.filter}, which waits on {@code Schedulers.parallel()}. */
    public static ExchangeFilterFunction filter(RetryPolicy policy) {
        return of(policy).filter();
    }

    /** Returns {@link #filter(RetryPolicy)}, waiting on the given scheduler. */
    public static ExchangeFilterFunction filter(RetryPolicy policy, Scheduler scheduler) {
        return of(policy).scheduler(scheduler).filter();
    }

    /** For a request's {@code attributes}: the filter applies this policy in place of its own, or of the key's. */
    public static Consumer<Map<String, Object>> usePolicy(RetryPolicy policy) {
        return RequestOption.POLICY.setTo(Objects.requireNonNull(policy, "policy"));
    }

    /** For a request's {@code attributes}: one attempt only. The policy's timeouts, gate, pacer and listeners still apply. */
    public static Consumer<Map<String, Object>> noRetries() {
        return RequestOption.NO_RETRIES.setTo(true);
    }

    /** For a request's {@code attributes}: it is safe to repeat and to hedge, whatever its method and the policy's idempotency. */
    public static Consumer<Map<String, Object>> idempotent() {
        return RequestOption.IDEMPOTENT.setTo(true);
    }

    /**
     * For a request's {@code attributes}: its streamed body has the same content each time, as a file does. The source must
     * start from the beginning for each subscription.
     *
     * <p>If a stream gives less than half of its earlier bytes on a retry or a redirect, or one of its parts has become empty,
     * the filter breaks the request off, and the call stops as {@code BODY_NOT_REPLAYABLE}. That catches most spent sources,
     * but only within one call of the filter. An operator above that retries makes a new call and trusts this option, so it
     * sends whatever is left of a spent source, even nothing.
     */
    public static Consumer<Map<String, Object>> replayableBody() {
        return RequestOption.REPLAYABLE_BODY.setTo(true);
    }

    /**
     * For a request's {@code attributes}: what each attempt costs at the policy's pacer, such as the tokens of a request to a
     * language model. The default is 1. The request waits until its cost fits the pacer's {@link
     * io.github.retryreactive.Pacer.Builder#maxCost maxCost} and the tokens that the server's headers report. If it costs more
     * than {@code maxCost}, it fails with an {@code IllegalArgumentException} and is not sent.
     *
     * @throws IllegalArgumentException if the cost is negative
     */
    public static Consumer<Map<String, Object>> cost(long cost) {
        return RequestOption.COST.setTo(Surface.checkedCost(cost));
    }

    /** Sets the scheduler that waits and tells the time. It must support delays. */
    public WebClientRetry scheduler(Scheduler scheduler) {
        return new WebClientRetry(client, options.withScheduler(scheduler));
    }

    /**
     * Adds work to do between each wait and the next attempt. See {@link
     * io.github.retryreactive.reactor.ReactorRetry#beforeRetry}.
     */
    public WebClientRetry beforeRetry(Function<? super RetryEvent, ? extends Publisher<?>> hook) {
        return new WebClientRetry(client, options.withBeforeRetry(hook));
    }

    /**
     * Refreshes a credential once for all calls that fail in a way that the rule matches, and then repeats each once. Add the
     * filter that sends the credential after this one. See {@link io.github.retryreactive.reactor.ReactorRetry#refreshOn}.
     */
    public WebClientRetry refreshOn(RetryRule rule, Publisher<?> refresh) {
        return new WebClientRetry(client, options.withRefresh(rule, refresh));
    }

    /**
     * Makes the filter give a random {@code Idempotency-Key}, the same on each attempt, to each call that has none and
     * whose method is not idempotent. Such calls are then retried, so use this only if the server honours the header.
     * A key that a later filter adds does not make a request safe to repeat, since it may differ on each attempt.
     */
    public WebClientRetry idempotencyKeys() {
        return new WebClientRetry(client.withKeys(false), options);
    }

    /** Does what {@link #idempotencyKeys()} does, but puts each key in double quotes, as the IETF's draft requires. */
    public WebClientRetry quotedIdempotencyKeys() {
        return new WebClientRetry(client.withKeys(true), options);
    }

    /**
     * Makes the filter send the attempt's number, from 1, in a header.
     *
     * @throws IllegalArgumentException if HTTP does not allow the name
     */
    public WebClientRetry attemptHeader(String name) {
        return new WebClientRetry(client.withAttemptHeader(name), options);
    }

    /**
     * Makes each request say how much time it has left, and whether it is a retry or a hedge. A service that reads these
     * headers with {@code RetryWebFilter} then stops work in time, and does not retry on top of this client's retries.
     * Use it only for services of your own.
     */
    public WebClientRetry propagate() {
        return new WebClientRetry(client.withPropagation(), options);
    }

    /**
     * Makes the filter use a policy for each destination, so that one failing host cannot use up the budget of all. It
     * is {@link #policyPerKey} with the destination for a key.
     *
     * @param factory builds a policy, with a new budget, for a destination such as {@code https://example.com:443}
     */
    public WebClientRetry policyPerDestination(Function<? super String, RetryPolicy> factory) {
        return new WebClientRetry(client.withPolicyPerDestination(RetryFilter::destinationOf, factory), options);
    }

    /**
     * Uses a policy for each key, such as a tenant, an API key or a route, so that one cannot use up the limits of all. It
     * replaces {@link #policyPerDestination}. A policy is kept while a call uses it, and so are the 1,024 others that were used
     * last. Policies of different keys take turns at a pacer that they share, even if they have the same name.
     *
     * <p>A call uses its policy while it waits too, and under a pacer until the response's body ends. When a forgotten key comes
     * back, the factory runs again, so that key's budget, gate and pacer start afresh. If more than 1,024 keys call within a
     * limit's period or a pause, keep the pacers in a map of your own.
     *
     * <p>The key function sees the request as it reaches this filter, without the headers that later filters add. If it or the
     * factory throws, that call fails with the exception and nothing is sent. The next call tries again.
     *
     * <p>The library never writes a key to a log or a meter. It does write a policy's name, so keep secrets out of that.
     *
     * @param key returns a request's key, which needs {@code equals} and {@code hashCode}; or null to use the policy given to {@link #of}
     * @param factory builds the policy for a key. If a key's first calls race, it may run more than once, and all use one result
     */
    public <K> WebClientRetry policyPerKey(
            Function<? super ClientRequest, ? extends @Nullable K> key, Function<? super K, RetryPolicy> factory) {
        return new WebClientRetry(client.withPolicyPerKey(key, factory), options);
    }

    /**
     * Sends each attempt to one of several base URIs, with the request's own path and query. That applies to a request whose
     * URL is relative or lies under one of them. Any other request is left alone, so its credentials go nowhere else.
     *
     * @param targets such as {@code https://eu.example.com/api}. A supplier is asked once now
     * @throws IllegalArgumentException if one is not an HTTP or HTTPS URI, or has a user name, a query or a fragment
     */
    public WebClientRetry targets(Targets<URI> targets) {
        return new WebClientRetry(client.withTargets(targets), options);
    }

    /** Returns a filter for {@code WebClient.Builder.filter}. */
    public ExchangeFilterFunction filter() {
        return new RetryFilter(client, options);
    }

    /**
     * Returns a stream of server-sent events that reconnects, after a failure or a clean close, with {@code
     * Last-Event-ID}. The server's {@code retry:} field counts as a hint, and a 204 ends the stream. An event that is cut
     * short is dropped, and so is one without data, name or id, such as a heartbeat. The
     * policy's {@code idleTimeout} is the longest gap between bytes, so a heartbeat does keep the connection alive.
     *
     * <p>Of this long form, the policy, the scheduler, {@code beforeRetry}, {@code refreshOn}, {@code propagate} and {@code targets} apply. If the client has a
     * retry filter, that does not retry these requests, but its refresh applies unless this form has one. With targets, the
     * client must have a filter. A POST reconnects only with a key, or if it is {@link #idempotent()}.
     *
     * <p>The {@code retry:} field applies to every later wait, and is treated as {@code Retry-After} is. A connection that
     * delivers an event resets the count of attempts, unless the policy's {@code afterItem} is {@code CONTINUE} or {@code STOP}.
     *
     * <p>A request with a {@link #cost} fails with an {@code IllegalArgumentException}, because the stream builds each request
     * only after its turn has come. Use the filter and {@code bodyToFlux} for such a request.
     *
     * <p>These faults end the stream with an error under any policy, because a new connection would meet them again:
     *
     * <ul>
     *   <li>The response's content type is not {@code text/event-stream}.
     *   <li>An event cannot be decoded, or is larger than the codecs' {@code maxInMemorySize}.
     *   <li>The last id cannot be sent back intact, because it has a control character or the connector would damage it.
     *       Reactor Netty and Jetty can send any Unicode text, the JDK only ASCII, and Apache ASCII and some other characters.
     * </ul>
     *
     * @param request builds the request anew for each connection
     * @param dataType what to decode each event's data to
     */
    public <T> Flux<ServerSentEvent<T>> serverSentEvents(
            Supplier<? extends WebClient.RequestHeadersSpec<?>> request, Class<T> dataType) {
        return serverSentEvents(request, ParameterizedTypeReference.forType(dataType));
    }

    /** Returns {@link #serverSentEvents(Supplier, Class)} for a generic type of data. */
    public <T> Flux<ServerSentEvent<T>> serverSentEvents(
            Supplier<? extends WebClient.RequestHeadersSpec<?>> request, ParameterizedTypeReference<T> dataType) {
        Objects.requireNonNull(request, "request");
        ResolvableType type = ResolvableType.forType(Objects.requireNonNull(dataType, "dataType"));
        return Flux.defer(() -> new EventStream<T>(request, type, client, options.scheduler()).events(options));
    }
}

package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.client.BaseUris;
import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.internal.client.KeyedPolicies;
import io.github.retryreactive.internal.http.Destination;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.RequestProgress;
import io.github.retryreactive.rxjava.internal.Options;
import io.github.retryreactive.rxjava.internal.RequestBodies;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.disposables.CompositeDisposable;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;
import retrofit2.Call;
import retrofit2.CallAdapter;
import retrofit2.adapter.rxjava3.Result;
import retrofit2.http.Streaming;

/**
 * The adapter for one service method.
 *
 * @param <R> the type of the response's body
 */
final class RetryingAdapter<R> implements CallAdapter<R, Object> {
    private static final String USE_TAME = "Retrofit.Builder.client(RetrofitRetry.tame(client))";

    final ClientOptions<Request> client;
    final Options options;

    /** Whether nothing can be sent without the attempt's {@link Wire} hearing of it. */
    final boolean watched;

    final boolean noRetry;
    final boolean idempotent;
    final boolean streams;

    /** Set once the next adapter is seen to enqueue its calls. Until then it may block whoever subscribes. */
    volatile boolean enqueues;

    private final CallAdapter<R, ?> next;
    private final RxType type;
    private final boolean emitsResult;
    private final boolean untamed;
    private final @Nullable OkHttpClient http;

    RetryingAdapter(
            ClientOptions<Request> client,
            Options options,
            CallAdapter<R, ?> next,
            RxType type,
            boolean emitsResult,
            okhttp3.Call.Factory transport,
            Annotation[] annotations) {
        this.client = client;
        this.options = options;
        this.next = next;
        this.type = type;
        this.emitsResult = emitsResult;
        http = transport instanceof OkHttpClient plain ? plain : null;
        watched = http != null && Taming.seesAllThatIsSentBy(http);
        // Any other kind of call factory may well have a tamed client inside.
        untamed = http != null && !Taming.isIn(http);
        idempotent = Arrays.stream(annotations).anyMatch(Idempotent.class::isInstance);
        noRetry = Arrays.stream(annotations).anyMatch(NoRetry.class::isInstance);
        streams = Arrays.stream(annotations).anyMatch(Streaming.class::isInstance);
        if (untamed && client.addsHeaders()) {
            throw new IllegalStateException("A call adapter cannot add headers by itself: idempotencyKeys,"
                    + " attemptHeader and propagate need " + USE_TAME);
        }
        if (untamed && client.bases() != null) {
            throw new IllegalStateException("A call adapter cannot change a URL by itself: targets need " + USE_TAME);
        }
        if (!client.hasPolicyPerKey()) {
            honoured(client.policy());
        }
    }

    @Override
    public Type responseType() {
        return next.responseType();
    }

    @Override
    public Object adapt(Call<R> original) {
        // These outlive a subscription, because an operator above may subscribe again to the same call.
        AtomicBoolean bodySpent = new AtomicBoolean();
        AtomicReference<@Nullable String> key = new AtomicReference<>();
        return type.from(onDispose -> outcomeOf(original, bodySpent, key, onDispose));
    }

    private Maybe<Object> outcomeOf(
            Call<R> original,
            AtomicBoolean bodySpent,
            AtomicReference<@Nullable String> key,
            CompositeDisposable onDispose) {
        Maybe<Object> outcome = Maybe.defer(() -> {
            Call<R> first = original.clone();
            Request request = first.request();
            boolean oneShot = RequestBodies.isOneShot(request);
            if (oneShot && bodySpent.getAndSet(true)) {
                throw new IllegalStateException("A call with a one-shot body can be subscribed to only once");
            }
            String madeKey = key.updateAndGet(made -> made != null ? made : newKeyFor(request));
            KeyedPolicies.Lease lease = request.tag(RetryPolicy.class) == null ? client.leaseFor(request) : null;
            return lease == null
                    ? new RetryingCall<>(this, first, null, madeKey, oneShot, onDispose).outcome()
                    : Maybe.defer(() -> new RetryingCall<>(this, first, lease, madeKey, oneShot, onDispose).outcome())
                            .doFinally(lease::release);
        });
        return emitsResult ? outcome.onErrorReturn(Result::error) : outcome;
    }

    private @Nullable String newKeyFor(Request request) {
        return client.newKeyFor(HttpFailure.ofRequest(request.method(), request.header(HttpFailure.IDEMPOTENCY_KEY)));
    }

    /** Returns one attempt, as the next adapter runs it. */
    Maybe<?> run(Call<R> call) {
        return type.toMaybe(next.adapt(call));
    }

    /** Notes, where that can be known, that an attempt has to pass the dispatcher's queue. */
    void noteQueue(AttemptRecord attempt) {
        if (http != null && !untamed) {
            attempt.request().onHeldUp(RequestProgress.HoldUp.CERTAIN); // Until the interceptors get it.
        } else if (http != null
                && http.dispatcher().runningCallsCount() >= http.dispatcher().getMaxRequestsPerHost()) {
            attempt.request().onHeldUp(RequestProgress.HoldUp.LIKELY);
        }
    }

    /** Returns true if nothing but OkHttp itself can read a request's body before there is a connection. */
    boolean hasNoInterceptors() {
        return http != null && http.interceptors().isEmpty();
    }

    RetryPolicy policyFor(Request request, KeyedPolicies.@Nullable Lease lease) {
        RetryPolicy chosen = lease != null ? lease.policy() : request.tag(RetryPolicy.class);
        return honoured(chosen != null ? chosen : client.policy());
    }

    /** Returns null unless the request is for the client's targets. */
    BaseUris.@Nullable Routed routeOf(Request request) {
        BaseUris bases = client.bases();
        HttpUrl url = request.url();
        return bases == null ? null : bases.route(destinationOf(request), url.encodedPath(), url.encodedQuery());
    }

    static String destinationOf(Request request) {
        HttpUrl url = request.url();
        return Destination.text(url.scheme(), url.host(), url.port());
    }

    private RetryPolicy honoured(RetryPolicy policy) {
        if (untamed && policy.idleTimeout().isPresent()) {
            throw new IllegalStateException("A call adapter cannot see a body's bytes by itself: the idleTimeout of"
                    + " retry policy '" + policy.name() + "' needs " + USE_TAME);
        }
        return policy;
    }
}

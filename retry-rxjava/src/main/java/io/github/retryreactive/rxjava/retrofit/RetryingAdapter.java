package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.client.IdempotencyKeys;
import io.github.retryreactive.rxjava.internal.RetrofitErrors;
import io.reactivex.rxjava3.core.Maybe;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;
import retrofit2.Call;
import retrofit2.CallAdapter;
import retrofit2.adapter.rxjava3.Result;

/**
 * The adapter for one service method.
 *
 * @param <R> the type of the response's body
 */
final class RetryingAdapter<R> implements CallAdapter<R, Object> {
    final ClientSettings settings;

    /** Whether nothing can be sent without the attempt's {@link Wire} hearing of it. */
    final boolean watched;

    final boolean noRetry;

    private final CallAdapter<R, ?> next;
    private final RxType type;
    private final boolean emitsResult;
    private final boolean idempotent;

    RetryingAdapter(
            ClientSettings settings,
            CallAdapter<R, ?> next,
            RxType type,
            boolean emitsResult,
            boolean watched,
            Annotation[] annotations) {
        this.settings = settings;
        this.next = next;
        this.type = type;
        this.emitsResult = emitsResult;
        this.watched = watched;
        idempotent = Arrays.stream(annotations).anyMatch(Idempotent.class::isInstance);
        noRetry = Arrays.stream(annotations).anyMatch(NoRetry.class::isInstance);
    }

    @Override
    public Type responseType() {
        return next.responseType();
    }

    @Override
    public Object adapt(Call<R> original) {
        Subscriptions subscriptions = new Subscriptions();
        Maybe<Object> outcome = Maybe.defer(() -> {
            Call<R> first = original.clone();
            subscriptions.admit(first.request());
            return new RetryingCall<>(this, first, subscriptions.keyFor(first.request())).outcome();
        });
        return type.from(emitsResult ? outcome.onErrorReturn(Result::error) : outcome);
    }

    /** Returns one attempt, as the next adapter runs it. */
    Maybe<?> run(Call<R> call) {
        return type.toMaybe(next.adapt(call));
    }

    RetryPolicy policyFor(Request request) {
        RetryPolicy chosen = request.tag(RetryPolicy.class);
        RetryPolicy policy = chosen != null ? chosen : settings.policies.apply(request.url());
        return noRetry ? policy.toBuilder().maxAttempts(1).build() : policy;
    }

    HttpFailure describe(Request request, @Nullable String key) {
        HttpFailure failure = RetrofitErrors.describe(request, key);
        return idempotent ? failure.with(Fact.DECLARED_IDEMPOTENT) : failure;
    }

    /** What outlives a subscription, because an operator above may subscribe again to the same call. */
    private final class Subscriptions {
        private final AtomicBoolean bodySpent = new AtomicBoolean();
        private final AtomicReference<@Nullable String> key = new AtomicReference<>();

        void admit(Request request) {
            if (RetrofitErrors.isOneShot(request) && bodySpent.getAndSet(true)) {
                throw new IllegalStateException("A call with a one-shot body can be subscribed to only once");
            }
        }

        @Nullable
        String keyFor(Request request) {
            IdempotencyKeys keys = settings.keys;
            if (keys == null
                    || HttpFailure.ofRequest(request.method(), request.header(HttpFailure.IDEMPOTENCY_KEY))
                            .isSafeToRepeat(Idempotency.BY_METHOD)) {
                return null;
            }
            return key.updateAndGet(made -> made != null ? made : keys.next());
        }
    }
}

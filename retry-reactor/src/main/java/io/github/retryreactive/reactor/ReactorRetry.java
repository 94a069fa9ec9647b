package io.github.retryreactive.reactor;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.RetryCompanion;
import io.github.retryreactive.reactor.internal.RetryOperators;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.CallFactory;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.context.ContextView;
import reactor.util.retry.Retry;

/**
 * Applies a {@link RetryPolicy} to a {@link Mono} or a {@link Flux}.
 *
 * <pre>{@code
 * call.retryWhen(ReactorRetry.spec(POLICY));
 * call.transform(ReactorRetry.transformer(POLICY));
 * }</pre>
 *
 * <p>The transformer honours every setting and costs less. The spec fits where a {@link Retry} is expected, but sees
 * only failures. Both recognise WebClient's errors, and hold no state: keep them in a field or make them per call.
 *
 * <p>Unless given a scheduler, they wait on {@code Schedulers.parallel()}, looked up at each subscription, so {@code
 * StepVerifier.withVirtualTime} works. An instance of this class is the immutable long form, from {@link #of}.
 */
public final class ReactorRetry {
    private final CallFactory calls;
    private final Options options;
    private final boolean retryOnEmpty;

    private ReactorRetry(CallFactory calls, Options options, boolean retryOnEmpty) {
        this.calls = calls;
        this.options = options;
        this.retryOnEmpty = retryOnEmpty;
    }

    /** Starts the long form, which takes more options. */
    public static ReactorRetry of(RetryPolicy policy) {
        return new ReactorRetry(Objects.requireNonNull(policy, "policy").calls(), Options.DEFAULT, false);
    }

    /**
     * Returns a spec for {@code retryWhen}. It reports retries and stops, but no successes; and it resubscribes to a Flux
     * even after items.
     *
     * @throws IllegalArgumentException if the policy has a timeout, a gate, a token bucket, or an {@code afterItem} of
     *     {@code STOP} or {@code RESET}, which only the transformer can honour
     */
    public static Retry spec(RetryPolicy policy) {
        return of(policy).spec();
    }

    /** Returns {@link #spec(RetryPolicy)}, waiting on the given scheduler. */
    public static Retry spec(RetryPolicy policy, Scheduler scheduler) {
        return of(policy).scheduler(scheduler).spec();
    }

    /** Returns a function for {@code Mono.transform} and {@code Flux.transform}. */
    public static <T> Function<Publisher<T>, Publisher<T>> transformer(RetryPolicy policy) {
        return of(policy).transformer();
    }

    /** Returns {@link #transformer(RetryPolicy)}, waiting on the given scheduler. */
    public static <T> Function<Publisher<T>, Publisher<T>> transformer(RetryPolicy policy, Scheduler scheduler) {
        return of(policy).scheduler(scheduler).transformer();
    }

    /** Returns the number, from 1, of the attempt that a context belongs to. Read it in {@code deferContextual}. */
    public static int attempt(ContextView context) {
        return context.<AttemptScope>getOrEmpty(AttemptScope.class)
                .map(AttemptScope::number)
                .orElse(1);
    }

    /** Sets the scheduler that waits and tells the time. It must support delays. */
    public ReactorRetry scheduler(Scheduler scheduler) {
        return new ReactorRetry(calls, options.withScheduler(scheduler), retryOnEmpty);
    }

    /**
     * Adds work to do between each wait and the next attempt, such as refreshing a token. The attempt waits for the
     * publisher to complete, and the publisher sees the subscriber's Context. If it fails, the call stops as {@link
     * io.github.retryreactive.StopReason#CALLBACK_FAILED}. Several hooks run in turn.
     */
    public ReactorRetry beforeRetry(Function<? super RetryEvent, ? extends Publisher<?>> hook) {
        return new ReactorRetry(calls, options.withBeforeRetry(hook), retryOnEmpty);
    }

    /** Also retries a source that completes without an item. If the call stops on that, it completes empty. */
    public ReactorRetry retryOnEmpty() {
        return new ReactorRetry(calls, options, true);
    }

    /**
     * Returns a spec for {@code retryWhen}.
     *
     * @throws IllegalArgumentException as {@link #spec(RetryPolicy)} does, and after {@link #retryOnEmpty()}
     */
    public Retry spec() {
        if (retryOnEmpty) {
            throw new IllegalArgumentException("retryWhen cannot honour retryOnEmpty: use transformer() instead");
        }
        return RetryCompanion.spec(calls.forRetryWhen("ReactorRetry.transformer"), options);
    }

    /** Returns a function for {@code Mono.transform} and {@code Flux.transform}. */
    public <T> Function<Publisher<T>, Publisher<T>> transformer() {
        return source -> source instanceof Mono<T> mono
                ? RetryOperators.mono(mono, calls, options, emptinessJudge())
                : RetryOperators.flux(Flux.from(source), calls, options, emptinessJudge());
    }

    /**
     * Returns a function for {@code Mono.transform} that also retries values which pass a test, such as a job that is
     * still pending. These retries cost budget like any other. If the call stops on such a value, the caller gets it.
     */
    public <T> Function<Mono<T>, Mono<T>> transformerRetryingOn(Predicate<? super T> unwanted) {
        ValueJudge<T> judge = ValueJudge.retrying(Objects.requireNonNull(unwanted, "unwanted"), retryOnEmpty);
        return source -> RetryOperators.mono(source, calls, options, judge);
    }

    /**
     * Returns a function for {@code Flux.transform} that retries from the last item delivered, so that nothing repeats or
     * goes missing. Until there is an item, the source itself is retried. An attempt that delivers an item counts afresh,
     * unless the policy's {@code afterItem} is {@code CONTINUE} or {@code STOP}.
     *
     * @param itemsAfter gives the items that follow the one it is given
     */
    public <T> Function<Flux<T>, Flux<T>> transformerResuming(
            Function<? super T, ? extends Publisher<? extends T>> itemsAfter) {
        Objects.requireNonNull(itemsAfter, "itemsAfter");
        CallFactory resuming = calls.forResuming();
        return source -> Flux.defer(() -> {
            AtomicReference<@Nullable T> last = new AtomicReference<>();
            Flux<T> rest = Flux.defer(() -> {
                T item = last.get();
                return item == null ? source : Flux.<T>from(itemsAfter.apply(item));
            });
            return RetryOperators.flux(rest, resuming, options, emptinessJudge())
                    .doOnNext(last::set);
        });
    }

    private <T> @Nullable ValueJudge<T> emptinessJudge() {
        return retryOnEmpty ? ValueJudge.retrying(value -> false, true) : null;
    }
}

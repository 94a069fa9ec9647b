package io.github.retryreactive.reactor;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.reactor.internal.Options;
import io.github.retryreactive.reactor.internal.RetryCompanion;
import io.github.retryreactive.reactor.internal.Scopes;
import io.github.retryreactive.reactor.internal.SourceLoop;
import io.github.retryreactive.reactor.internal.ThreadBridge;
import io.github.retryreactive.spi.AttemptScope;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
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
    private final DeciderFactory deciders;
    private final Options options;
    private final boolean retryOnEmpty;

    private ReactorRetry(DeciderFactory deciders, Options options, boolean retryOnEmpty) {
        this.deciders = deciders;
        this.options = options;
        this.retryOnEmpty = retryOnEmpty;
    }

    /** Starts the long form, which takes more options. */
    public static ReactorRetry of(RetryPolicy policy) {
        return new ReactorRetry(DeciderFactory.of(policy), Options.DEFAULT, false);
    }

    /**
     * Returns a spec for {@code retryWhen}. It reports retries and stops, but no successes; and it resubscribes to a Flux
     * even after items.
     *
     * @throws IllegalArgumentException if the policy has a timeout, a gate, a pacer, a hedge, a token bucket, or an {@code afterItem} of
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

    /**
     * Returns a function for {@code contextWrite} that gives every call upstream of it one deadline, counted from the
     * subscription. Transformers and filters treat it as a {@code totalTimeout}. A spec starts no attempt after it, but
     * cannot cancel one. A deadline that is already in the Context is never extended.
     */
    public static Function<Context, Context> deadline(Duration timeLeft) {
        long nanos = Nanos.of(Require.notNegative(timeLeft, "timeLeft"));
        return context -> Scopes.open(context, Schedulers.parallel(), nanos, false);
    }

    /** Returns {@link #deadline(Duration)}, on the clock of the given scheduler. */
    public static Function<Context, Context> deadline(Duration timeLeft, Scheduler scheduler) {
        long nanos = Nanos.of(Require.notNegative(timeLeft, "timeLeft"));
        Objects.requireNonNull(scheduler, "scheduler");
        return context -> Scopes.open(context, scheduler, nanos, false);
    }

    /**
     * Returns RxJava code as a Flux that shares this library's part of the Context with it. Retrofit calls and RxJava
     * transformers in it then obey the caller's deadline and retry mark, and layers above learn what they did. To reach
     * calls behind a thread hop of your own, such as {@code subscribeOn}, call {@code RxRetry.trackSchedulers()} at start-up.
     *
     * @param flowable a {@code Flowable}; call {@code toFlowable()} on the other types
     */
    public static <T> Flux<T> fromRxJava(Publisher<T> flowable) {
        return ThreadBridge.around(Objects.requireNonNull(flowable, "flowable"));
    }

    /**
     * Returns the number, from 1, of the attempt that a context belongs to. Read it in {@code deferContextual}. Reactor
     * lets a spec add nothing to its first attempt's Context, so inside another layer that attempt has the outer number.
     */
    public static int attempt(ContextView context) {
        return context.<AttemptScope>getOrEmpty(AttemptScope.class)
                .map(AttemptScope::number)
                .orElse(1);
    }

    /** Sets the scheduler that waits and tells the time. It must support delays. */
    public ReactorRetry scheduler(Scheduler scheduler) {
        return new ReactorRetry(deciders, options.withScheduler(scheduler), retryOnEmpty);
    }

    /**
     * Adds work to do between each wait and the next attempt. The attempt waits for the
     * publisher to complete, and the publisher sees the subscriber's Context. If it fails, the call stops as {@link
     * io.github.retryreactive.StopReason#CALLBACK_FAILED}. Several hooks run in turn.
     */
    public ReactorRetry beforeRetry(Function<? super RetryEvent, ? extends Publisher<?>> hook) {
        return new ReactorRetry(deciders, options.withBeforeRetry(hook), retryOnEmpty);
    }

    /**
     * Refreshes a credential when an attempt fails in a way that the rule matches, such as with a 401, and then repeats the call
     * once, at once. Such a failure must have had no effect, because even a POST is repeated. The repeat costs no attempt and no
     * budget. If its token was old, or another refresh replaced it in flight, the call may spend an attempt on one more. The
     * rule's options are not used, and a second call of this method replaces the first.
     *
     * <p>Calls that fail together share one subscription to the refresh, as do all operators and clients that were given the same
     * object. A call whose attempt began before the last refresh ended takes that result, unless it is a failure from minutes
     * ago. Retries start a refresh that keeps failing once a second at most, and obey its {@code Retry-After}. If the refresh
     * fails or takes over a minute, its calls stop as {@link io.github.retryreactive.StopReason#CALLBACK_FAILED}. A policy that
     * outlasts inner retries, such as {@code reconnecting()} or {@code bulk()}, backs off instead if it retries the refresh's
     * error. As an outer layer, it also retries a call that had to stop before its repeat.
     *
     * <p>The refresh is subscribed to on the retry's scheduler, so it must not block. It is never cancelled, and has an empty
     * Context. Calls that it makes do not trigger it, unless they lose that Context, as through {@code block}. They skip the
     * line of a pacer if the call that started the refresh is under it, or if their own client has this refresh. A schedule hook still
     * gives the refresh the thread-locals of one of its calls. {@link #beforeRetry} hooks run after it.
     *
     * <p>A write is not repeated if it is seen to have been redirected, or under {@link
     * io.github.retryreactive.Idempotency#NEVER} if it may have been. Only the filter on Reactor Netty or Jetty can tell.
     *
     * @param refresh stores the new credential where the next attempt finds it, and then completes. It must do its work
     *     anew for each subscription
     */
    public ReactorRetry refreshOn(RetryRule rule, Publisher<?> refresh) {
        return new ReactorRetry(deciders, options.withRefresh(rule, refresh), retryOnEmpty);
    }

    /**
     * Sets what each attempt costs at the policy's pacer, such as the tokens of a request to a language model. The default is
     * 1. A call that costs more than the pacer's {@link io.github.retryreactive.Pacer.Builder#maxCost maxCost} fails when it
     * is subscribed to.
     *
     * @throws IllegalArgumentException if the cost is negative
     */
    public ReactorRetry cost(long cost) {
        return new ReactorRetry(deciders, options.withCost(cost), retryOnEmpty);
    }

    /** Also retries a source that completes without an item. If the call stops on that, it completes empty. */
    public ReactorRetry retryOnEmpty() {
        return new ReactorRetry(deciders, options, true);
    }

    /**
     * Returns a spec for {@code retryWhen}.
     *
     * @throws IllegalArgumentException as {@link #spec(RetryPolicy)} does, and after {@link #retryOnEmpty()} or {@link #cost}
     */
    public Retry spec() {
        if (retryOnEmpty || options.hasCost()) {
            throw new IllegalArgumentException("retryWhen cannot honour " + (retryOnEmpty ? "retryOnEmpty" : "cost")
                    + ": use transformer() instead");
        }
        return RetryCompanion.spec(deciders.forRetryWhen("ReactorRetry.transformer"), options);
    }

    /** Returns a function for {@code Mono.transform} and {@code Flux.transform}. */
    public <T> Function<Publisher<T>, Publisher<T>> transformer() {
        DeciderFactory checked = forTransformer();
        return source -> source instanceof Mono<T> mono
                ? SourceLoop.mono(mono, checked, options, ValueJudge.retryingEmpty(retryOnEmpty))
                : SourceLoop.flux(Flux.from(source), checked, options, ValueJudge.retryingEmpty(retryOnEmpty));
    }

    /**
     * Returns a function for {@code Mono.transform} that also retries values which pass a test, such as a job that is
     * still pending. These retries cost budget like any other. If the call stops on such a value, the caller gets it.
     */
    public <T> Function<Mono<T>, Mono<T>> transformerRetryingOn(Predicate<? super T> unwanted) {
        return transformerRetryingOn(unwanted, value -> Optional.empty());
    }

    /**
     * As {@link #transformerRetryingOn(Predicate)}, for values that can carry a server's hint, such as a response with
     * {@code Retry-After}.
     *
     * @param hintIn asked about each unwanted value
     */
    public <T> Function<Mono<T>, Mono<T>> transformerRetryingOn(
            Predicate<? super T> unwanted, Function<? super T, Optional<RetryHint>> hintIn) {
        ValueJudge<T> judge = ValueJudge.retrying(
                Objects.requireNonNull(unwanted, "unwanted"), Objects.requireNonNull(hintIn, "hintIn"), retryOnEmpty);
        DeciderFactory checked = forTransformer();
        return source -> SourceLoop.mono(source, checked, options, judge);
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
        DeciderFactory resuming = forTransformer().forResuming();
        return source -> Flux.defer(() -> {
            AtomicReference<@Nullable T> last = new AtomicReference<>();
            Flux<T> rest = Flux.defer(() -> {
                T item = last.get();
                return item == null ? source : Flux.<T>from(itemsAfter.apply(item));
            });
            return SourceLoop.flux(rest, resuming, options, ValueJudge.retryingEmpty(retryOnEmpty))
                    .doOnNext(last::set);
        });
    }

    /**
     * Returns a Mono whose attempts each go to one of several targets. A retry or a hedge prefers one that the call has not
     * tried. Otherwise it is what {@link #transformer()} makes of a Mono.
     *
     * @param call makes one attempt at the target that it is given
     */
    public <T, R> Mono<R> across(Targets<T> targets, Function<? super T, ? extends Mono<? extends R>> call) {
        Objects.requireNonNull(call, "call");
        Mono<R> attempt = Mono.deferContextual(context -> attemptAt(targets, call, context));
        return SourceLoop.mono(
                attempt, forTransformer(), options.withTargets(targets), ValueJudge.retryingEmpty(retryOnEmpty));
    }

    /**
     * Returns {@link #across} for a stream. One that fails after an item is retried only if the policy's {@code afterItem}
     * says so, and then starts anew on the next target.
     */
    public <T, R> Flux<R> acrossMany(Targets<T> targets, Function<? super T, ? extends Publisher<? extends R>> call) {
        Objects.requireNonNull(call, "call");
        Flux<R> attempt = Flux.deferContextual(context -> Flux.from(attemptAt(targets, call, context)));
        return SourceLoop.flux(
                attempt, forTransformer(), options.withTargets(targets), ValueJudge.retryingEmpty(retryOnEmpty));
    }

    private static <T, P> P attemptAt(Targets<T> targets, Function<? super T, ? extends P> call, ContextView context) {
        T target = Scopes.attemptIn(context).targetAmong(targets);
        return Objects.requireNonNull(call.apply(target), "The function that calls a target returned null");
    }

    private DeciderFactory forTransformer() {
        return deciders.forTransformer("WebClientRetry.filter");
    }
}

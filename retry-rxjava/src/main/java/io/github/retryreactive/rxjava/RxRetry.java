package io.github.retryreactive.rxjava;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.github.retryreactive.rxjava.internal.Options;
import io.github.retryreactive.rxjava.internal.RetryCompanion;
import io.github.retryreactive.rxjava.internal.ScopeTracking;
import io.reactivex.rxjava3.core.CompletableSource;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.core.SingleSource;
import io.reactivex.rxjava3.functions.Function;
import io.reactivex.rxjava3.functions.Predicate;
import java.util.Objects;
import java.util.Optional;
import org.reactivestreams.Publisher;

/**
 * Applies a {@link RetryPolicy} to any of RxJava's five types.
 *
 * <pre>{@code
 * call.compose(RxRetry.transformer(POLICY));
 * call.retryWhen(RxRetry.handler(POLICY));
 * }</pre>
 *
 * <p>The transformer honours every setting and costs less. The handler fits where {@code retryWhen} is already in use,
 * but sees only failures. Both recognise Retrofit's {@code HttpException}, and hold no state: keep them in a field or
 * make them per call.
 *
 * <p>Unless given a scheduler, they wait on {@code Schedulers.computation()}, looked up at each subscription, so {@code
 * RxJavaPlugins} can replace it in tests. An instance of this class is the immutable long form, from {@link #of}.
 */
public final class RxRetry {
    private final DeciderFactory deciders;
    private final Options options;
    private final boolean retryOnEmpty;

    private RxRetry(DeciderFactory deciders, Options options, boolean retryOnEmpty) {
        this.deciders = deciders;
        this.options = options;
        this.retryOnEmpty = retryOnEmpty;
    }

    /** Starts the long form, which takes more options. */
    public static RxRetry of(RetryPolicy policy) {
        return new RxRetry(DeciderFactory.of(policy), Options.DEFAULT, false);
    }

    /** Returns a transformer for {@code compose} on Flowable, Observable, Single, Maybe and Completable. */
    public static <T> RetryTransformer<T> transformer(RetryPolicy policy) {
        return of(policy).transformer();
    }

    /** Returns {@link #transformer(RetryPolicy)}, waiting on the given scheduler. */
    public static <T> RetryTransformer<T> transformer(RetryPolicy policy, Scheduler scheduler) {
        return of(policy).scheduler(scheduler).transformer();
    }

    /**
     * Returns a handler for {@code retryWhen} on Flowable, Single, Maybe and Completable. It reports retries and stops,
     * but no successes; and it resubscribes to a Flowable even after items.
     *
     * @throws IllegalArgumentException if the policy has a timeout, a gate, a pacer, a hedge, a token bucket, or an {@code afterItem} of
     *     {@code STOP} or {@code RESET}, which only the transformer can honour
     */
    public static Function<Flowable<Throwable>, Publisher<?>> handler(RetryPolicy policy) {
        return of(policy).handler();
    }

    /** Returns {@link #handler(RetryPolicy)}, waiting on the given scheduler. */
    public static Function<Flowable<Throwable>, Publisher<?>> handler(RetryPolicy policy, Scheduler scheduler) {
        return of(policy).scheduler(scheduler).handler();
    }

    /**
     * Lets layers of this library find each other across your {@code subscribeOn} and {@code observeOn}, and keeps calls that
     * share a cache or a subject apart. Without it, a transformer can repeat a write that began after a thread hop.
     *
     * <p>Call it once at start-up, after you have set any plugins of your own, and before {@code RxJavaPlugins.lockdown()}.
     * It wraps the schedule handler and the subscribe hooks that are there, and they go on working. A second call does nothing.
     */
    public static void trackSchedulers() {
        ScopeTracking.install();
    }

    /** Sets the scheduler that waits. A {@code TestScheduler} also tells the time; otherwise {@link System#nanoTime} does. */
    public RxRetry scheduler(Scheduler scheduler) {
        return new RxRetry(deciders, options.withScheduler(scheduler), retryOnEmpty);
    }

    /**
     * Adds work to do between each wait and the next attempt. The attempt waits for it to
     * complete. If it fails, the call stops as {@link io.github.retryreactive.StopReason#CALLBACK_FAILED}. Several hooks
     * run in turn.
     */
    public RxRetry beforeRetry(Function<? super RetryEvent, ? extends CompletableSource> hook) {
        return new RxRetry(deciders, options.withBeforeRetry(hook), retryOnEmpty);
    }

    /**
     * Refreshes a credential when an attempt fails in a way that the rule matches, such as with a 401, and then repeats the
     * call once. Such a failure must have had no effect, because even a POST is repeated. The repeat costs no attempt and no budget.
     *
     * <p>Calls that fail together share one subscription to the refresh, as do all operators and clients that were given the
     * same object. It is subscribed to on the retry's scheduler, so give one that blocks a {@code subscribeOn}. It is never
     * disposed. If it fails or takes over a minute, its calls stop as {@link
     * io.github.retryreactive.StopReason#CALLBACK_FAILED}. A policy that outlasts inner retries backs off instead, if it retries
     * that error. Calls that the refresh makes do not trigger it. Behind a thread hop of yours, that needs {@link #trackSchedulers()}.
     * They skip the line of a pacer if the call that started the refresh is under it, or if their own client has this refresh.
     * {@link #beforeRetry} hooks run after the refresh.
     *
     * @param rule its options are not used. A second call of this method replaces the first
     * @param refresh stores the new credential where the next attempt finds it, and then completes. It must do its work
     *     anew for each subscription
     */
    @SuppressWarnings("overloads") // Nobody writes either type as a lambda.
    public RxRetry refreshOn(RetryRule rule, CompletableSource refresh) {
        return new RxRetry(deciders, options.withRefresh(rule, refresh), retryOnEmpty);
    }

    /** Does what {@link #refreshOn(RetryRule, CompletableSource)} does, and ignores the publisher's items. */
    @SuppressWarnings("overloads") // Nobody writes either type as a lambda.
    public RxRetry refreshOn(RetryRule rule, Publisher<?> refresh) {
        return new RxRetry(deciders, options.withRefresh(rule, refresh), retryOnEmpty);
    }

    /**
     * Sets what each attempt costs at the policy's pacer, such as the tokens of a request to a language model. The default is
     * 1. A call that costs more than the pacer's {@link io.github.retryreactive.Pacer.Builder#maxCost maxCost} fails when it
     * is subscribed to.
     *
     * @throws IllegalArgumentException if the cost is negative
     */
    public RxRetry cost(long cost) {
        return new RxRetry(deciders, options.withCost(cost), retryOnEmpty);
    }

    /**
     * Also retries a Maybe or a stream that completes without an item. If the call stops on that, it completes empty. A
     * Completable never has an item, so this does not apply to it.
     */
    public RxRetry retryOnEmpty() {
        return new RxRetry(deciders, options, true);
    }

    /** Returns a transformer for {@code compose} on Flowable, Observable, Single, Maybe and Completable. */
    public <T> RetryTransformer<T> transformer() {
        return new RetryTransformer<>(forTransformer(), options, retryOnEmpty);
    }

    /**
     * Returns a transformer for Single and Maybe that also retries values which pass a test, such as a job that is still
     * pending. These retries cost budget like any other. If the call stops on such a value, the caller gets it.
     */
    public <T> ValueRetryTransformer<T> transformerRetryingOn(Predicate<? super T> unwanted) {
        return transformerRetryingOn(unwanted, value -> Optional.empty());
    }

    /**
     * As {@link #transformerRetryingOn(Predicate)}, for values that can carry a server's hint, such as a response with
     * {@code Retry-After}.
     *
     * @param hintIn asked about each unwanted value
     */
    public <T> ValueRetryTransformer<T> transformerRetryingOn(
            Predicate<? super T> unwanted, Function<? super T, Optional<RetryHint>> hintIn) {
        return new ValueRetryTransformer<>(
                forTransformer(),
                options,
                Objects.requireNonNull(unwanted, "unwanted"),
                Objects.requireNonNull(hintIn, "hintIn"),
                retryOnEmpty);
    }

    /**
     * Returns a transformer for Flowable and Observable that retries from the last item delivered, so that nothing repeats
     * or goes missing. Until there is an item, the source itself is retried. An attempt that delivers an item counts
     * afresh, unless the policy's {@code afterItem} is {@code CONTINUE} or {@code STOP}.
     *
     * @param itemsAfter gives the items that follow the one it is given; convert an Observable with {@code toFlowable}
     */
    public <T> ResumingTransformer<T> transformerResuming(
            Function<? super T, ? extends Publisher<? extends T>> itemsAfter) {
        return new ResumingTransformer<>(
                new RetryTransformer<>(forTransformer().forResuming(), options, retryOnEmpty),
                Objects.requireNonNull(itemsAfter, "itemsAfter"));
    }

    /**
     * Returns a handler for {@code retryWhen}.
     *
     * @throws IllegalArgumentException as {@link #handler(RetryPolicy)} does, and after {@link #retryOnEmpty()} or {@link #cost}
     */
    public Function<Flowable<Throwable>, Publisher<?>> handler() {
        if (retryOnEmpty || options.hasCost()) {
            throw new IllegalArgumentException("retryWhen cannot honour " + (retryOnEmpty ? "retryOnEmpty" : "cost")
                    + ": use transformer() instead");
        }
        DeciderFactory checked = deciders.forRetryWhen("RxRetry.transformer");
        return failures -> RetryCompanion.triggers(failures, checked, options);
    }

    /**
     * Returns a Single whose attempts each go to one of several targets. A retry or a hedge prefers one that the call has not
     * tried. Otherwise it is what {@link #transformer()} makes of a Single. For a Completable, use {@code toSingleDefault}.
     *
     * @param call makes one attempt at the target that it is given
     */
    public <T, R> Single<R> across(Targets<T> targets, Function<? super T, ? extends SingleSource<? extends R>> call) {
        Objects.requireNonNull(call, "call");
        Single<R> attempt = Single.defer(() -> ThreadScope.current() instanceof AttemptRecord record
                ? call.apply(record.targetAmong(targets))
                : Single.never()); // Another thread has just ended the attempt.
        return this.<R>transformerAcross(targets).apply(attempt);
    }

    /**
     * Returns {@link #across} for a stream, or for a Maybe or an Observable after {@code toFlowable}. One that fails after an
     * item is retried only if the policy's {@code afterItem} says so, and then starts anew on the next target.
     */
    public <T, R> Flowable<R> acrossMany(
            Targets<T> targets, Function<? super T, ? extends Publisher<? extends R>> call) {
        Objects.requireNonNull(call, "call");
        Flowable<R> attempt = Flowable.defer(() -> ThreadScope.current() instanceof AttemptRecord record
                ? call.apply(record.targetAmong(targets))
                : Flowable.never());
        return this.<R>transformerAcross(targets).apply(attempt);
    }

    private <R> RetryTransformer<R> transformerAcross(Targets<?> targets) {
        return new RetryTransformer<>(forTransformer(), options.withTargets(targets), retryOnEmpty);
    }

    private DeciderFactory forTransformer() {
        return deciders.forTransformer("RetrofitRetry.callAdapterFactory");
    }
}

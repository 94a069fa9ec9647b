package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.reactivex.rxjava3.core.CompletableObserver;
import io.reactivex.rxjava3.core.FlowableSubscriber;
import io.reactivex.rxjava3.core.MaybeObserver;
import io.reactivex.rxjava3.core.Observer;
import io.reactivex.rxjava3.core.SingleObserver;
import io.reactivex.rxjava3.flowables.ConnectableFlowable;
import io.reactivex.rxjava3.functions.BiFunction;
import io.reactivex.rxjava3.functions.Function;
import io.reactivex.rxjava3.observables.ConnectableObservable;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * RxJava plugins that carry the {@link ThreadScope} where a thread alone cannot. A scheduled task runs in the scope that
 * scheduled it, and an observer is signalled in the scope that subscribed it, even by a source that calls share.
 */
public final class ScopeTracking {
    private ScopeTracking() {}

    /** Installs each plugin around the one that is there, unless that is already ours. */
    @SuppressWarnings("unchecked") // RxJava declares its hooks with raw types.
    public static synchronized void install() {
        Function<? super Runnable, ? extends Runnable> scheduling = RxJavaPlugins.getScheduleHandler();
        if (!(scheduling instanceof OnSchedule)) {
            RxJavaPlugins.setScheduleHandler(new OnSchedule(scheduling));
        }
        RxJavaPlugins.setOnSingleSubscribe(around(RxJavaPlugins.getOnSingleSubscribe(), ScopedObserver::ofSingle));
        RxJavaPlugins.setOnMaybeSubscribe(around(RxJavaPlugins.getOnMaybeSubscribe(), ScopedObserver::ofMaybe));
        RxJavaPlugins.setOnCompletableSubscribe(
                around(RxJavaPlugins.getOnCompletableSubscribe(), ScopedObserver::ofCompletable));
        RxJavaPlugins.setOnObservableSubscribe(
                around(RxJavaPlugins.getOnObservableSubscribe(), ScopedObserver::ofObservable));
        RxJavaPlugins.setOnFlowableSubscribe(
                around(RxJavaPlugins.getOnFlowableSubscribe(), ScopedObserver::ofFlowable));
    }

    private static <S, O> BiFunction<S, O, O> around(
            @Nullable BiFunction<? super S, ? super O, ? extends O> earlier, UnaryOperator<O> wrap) {
        return earlier instanceof OnSubscribe<?, ?> ours ? cast(ours) : new OnSubscribe<S, O>(earlier, wrap);
    }

    @SuppressWarnings("unchecked") // Each hook was made for the types of the place that it is found in.
    private static <S, O> BiFunction<S, O, O> cast(OnSubscribe<?, ?> hook) {
        return (OnSubscribe<S, O>) hook;
    }

    private static final class OnSchedule implements Function<Runnable, Runnable> {
        private final @Nullable Function<? super Runnable, ? extends Runnable> earlier;

        OnSchedule(@Nullable Function<? super Runnable, ? extends Runnable> earlier) {
            this.earlier = earlier;
        }

        @Override
        public Runnable apply(Runnable task) throws Throwable {
            Runnable decorated = earlier == null ? task : earlier.apply(task);
            Scope scope = ThreadScope.current();
            return scope == null ? decorated : () -> ThreadScope.within(scope, decorated);
        }
    }

    private static final class OnSubscribe<S, O> implements BiFunction<S, O, O> {
        private final @Nullable BiFunction<? super S, ? super O, ? extends O> earlier;
        private final UnaryOperator<O> wrap;

        OnSubscribe(@Nullable BiFunction<? super S, ? super O, ? extends O> earlier, UnaryOperator<O> wrap) {
            this.earlier = earlier;
            this.wrap = wrap;
        }

        @Override
        public O apply(S source, O observer) throws Throwable {
            O decorated = earlier == null ? observer : earlier.apply(source, observer);
            return ThreadScope.current() != null || isShared(source) ? wrap.apply(decorated) : decorated;
        }

        /** Subjects and caches are observers themselves. They signal everybody on the thread of whoever feeds them. */
        private static boolean isShared(Object source) {
            return source instanceof SingleObserver
                    || source instanceof MaybeObserver
                    || source instanceof CompletableObserver
                    || source instanceof Observer
                    || source instanceof FlowableSubscriber
                    || source instanceof ConnectableObservable
                    || source instanceof ConnectableFlowable;
        }
    }
}

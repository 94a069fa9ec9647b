package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.internal.Scopes;
import io.github.retryreactive.rxjava.RetryTransformer;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ClassUtils;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Applies a policy to one method, with the operator of the library that its return type belongs to. */
@FunctionalInterface
interface RetriedMethod {
    String TYPES = "Mono, Flux, Publisher, Single, Maybe, Completable, Observable or Flowable";

    /**
     * Returns what the caller gets: a source of the method's type that invokes the method for each attempt.
     *
     * @param blocks whether an earlier attempt has shown that the method blocks, so that a retry must leave its timer's thread
     */
    Object retrying(Attempts attempts, BooleanSupplier blocks);

    /** Invokes the method for an attempt. RxJava's attempts have an empty context. */
    @FunctionalInterface
    interface Attempts {
        Object proceed(AttemptRecord attempt, ContextView context) throws Throwable;
    }

    /** One invocation of the method. */
    @FunctionalInterface
    interface Invocation {
        Object proceed() throws Throwable;
    }

    /** The arguments of {@code refreshOn}. */
    record Refresh(RetryRule rule, Publisher<?> publisher) {}

    /** Throws {@link IllegalArgumentException} if the type is not supported, or its operator refuses the policy. */
    static RetriedMethod of(Class<?> returnType, RetryPolicy policy, @Nullable Refresh refresh) {
        if (returnType == Mono.class) {
            Function<Publisher<Object>, Publisher<Object>> retry = reactorTransformer(policy, refresh);
            return (attempts, blocks) -> Mono.deferContextual(context -> mustMove(blocks)
                            ? Mono.defer(() -> Mono.from(attemptIn(context, attempts)))
                                    .subscribeOn(Schedulers.boundedElastic())
                            : Mono.from(attemptIn(context, attempts)))
                    .transform(retry);
        }
        if (returnType == Flux.class || returnType == Publisher.class) {
            Function<Publisher<Object>, Publisher<Object>> retry = reactorTransformer(policy, refresh);
            return (attempts, blocks) -> Flux.deferContextual(context -> mustMove(blocks)
                            ? Flux.defer(() -> attemptIn(context, attempts)).subscribeOn(Schedulers.boundedElastic())
                            : attemptIn(context, attempts))
                    .transform(retry);
        }
        if (!isRxJava(returnType)) {
            throw unsupported(returnType);
        }
        if (!ClassUtils.isPresent("io.github.retryreactive.rxjava.RxRetry", RetriedMethod.class.getClassLoader())) {
            throw new IllegalArgumentException("It returns an RxJava type, so add the dependency retry-rxjava");
        }
        return Rx.of(returnType, policy, refresh);
    }

    private static Function<Publisher<Object>, Publisher<Object>> reactorTransformer(
            RetryPolicy policy, @Nullable Refresh refresh) {
        ReactorRetry plain = ReactorRetry.of(policy);
        return (refresh == null ? plain : plain.refreshOn(refresh.rule(), refresh.publisher())).transformer();
    }

    /** Returns true if a method that returns this type can be retried. */
    static boolean supports(Class<?> type) {
        return type == Mono.class || type == Flux.class || type == Publisher.class || isRxJava(type);
    }

    static boolean isRxJava(Class<?> type) {
        return type.getPackageName().equals("io.reactivex.rxjava3.core")
                && List.of("Single", "Maybe", "Completable", "Observable", "Flowable")
                        .contains(type.getSimpleName());
    }

    /** Only a thread that must not block is left, so virtual time stays on its own. RxJava has no public test for that. */
    private static boolean mustMove(BooleanSupplier blocks) {
        return blocks.getAsBoolean()
                && (Schedulers.isInNonBlockingThread()
                        || Thread.currentThread().getName().startsWith("RxComputation"));
    }

    private static Publisher<Object> attemptIn(ContextView context, Attempts attempts) {
        return attempt(() -> attempts.proceed(Scopes.attemptIn(context), context));
    }

    /** Returns the method's publisher, or one that fails with what the method throws. */
    @SuppressWarnings("unchecked") // The items are only passed on.
    static Publisher<Object> attempt(Invocation invocation) {
        try {
            return (Publisher<Object>) invocation.proceed();
        } catch (Throwable thrown) {
            Exceptions.throwIfJvmFatal(thrown);
            return Mono.error(thrown);
        }
    }

    private static IllegalArgumentException unsupported(Class<?> returnType) {
        return new IllegalArgumentException("It returns " + returnType.getName() + ", but must return " + TYPES);
    }

    /** A class of its own, so that RxJava is loaded only when a method returns one of its types. */
    final class Rx {
        private Rx() {}

        static RetriedMethod of(Class<?> type, RetryPolicy policy, @Nullable Refresh refresh) {
            RxRetry plain = RxRetry.of(policy);
            RetryTransformer<Object> retry =
                    (refresh == null ? plain : plain.refreshOn(refresh.rule(), refresh.publisher())).transformer();
            if (type == Single.class) {
                return (call, blocks) -> start(blocks)
                        .<Object>flatMap(attempt -> (Single<?>) call.proceed(attempt, Context.empty()))
                        .compose(retry);
            }
            if (type == Maybe.class) {
                return (call, blocks) -> start(blocks)
                        .<Object>flatMapMaybe(attempt -> (Maybe<?>) call.proceed(attempt, Context.empty()))
                        .compose(retry);
            }
            if (type == Completable.class) {
                return (call, blocks) -> start(blocks)
                        .flatMapCompletable(attempt -> (Completable) call.proceed(attempt, Context.empty()))
                        .compose(retry);
            }
            if (type == Observable.class) {
                return (call, blocks) -> start(blocks)
                        .<Object>flatMapObservable(attempt -> (Observable<?>) call.proceed(attempt, Context.empty()))
                        .compose(retry);
            }
            if (type == Flowable.class) {
                return (call, blocks) -> start(blocks)
                        .<Object>flatMapPublisher(attempt -> (Flowable<?>) call.proceed(attempt, Context.empty()))
                        .compose(retry);
            }
            throw unsupported(type);
        }

        /** Gives the attempt on the thread where it is to run. {@code subscribeOn} would leave the scope behind. */
        private static Single<AttemptRecord> start(BooleanSupplier blocks) {
            return Single.create(started -> {
                if (!(ThreadScope.current() instanceof AttemptRecord attempt)) {
                    started.tryOnError(new CancellationException("The attempt ended before its method was called"));
                } else if (mustMove(blocks)) {
                    io.reactivex.rxjava3.schedulers.Schedulers.io()
                            .scheduleDirect(() -> ThreadScope.within(attempt, () -> started.onSuccess(attempt)));
                } else {
                    started.onSuccess(attempt);
                }
            });
        }
    }
}

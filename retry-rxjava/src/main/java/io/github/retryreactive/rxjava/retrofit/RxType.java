package io.github.retryreactive.rxjava.retrofit;

import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.disposables.CompositeDisposable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The five return types. An HTTP call gives at most one item, so each goes through a Maybe. */
enum RxType {
    FLOWABLE(Flowable.class),
    OBSERVABLE(Observable.class),
    SINGLE(Single.class),
    MAYBE(Maybe.class),
    COMPLETABLE(Completable.class);

    private final Class<?> type;

    RxType(Class<?> type) {
        this.type = type;
    }

    static @Nullable RxType of(Class<?> type) {
        for (RxType candidate : values()) {
            if (candidate.type == type) {
                return candidate;
            }
        }
        return null;
    }

    /** Not {@code firstElement}, which would cancel the call and so cut a streamed body. */
    Maybe<?> toMaybe(Object source) {
        return switch (this) {
            case FLOWABLE -> ((Flowable<?>) source).singleElement();
            case OBSERVABLE -> ((Observable<?>) source).singleElement();
            case SINGLE -> ((Single<?>) source).toMaybe();
            case MAYBE -> (Maybe<?>) source;
            case COMPLETABLE -> ((Completable) source).toMaybe();
        };
    }

    /**
     * Converts a call to this type. Each subscription gets a container that is disposed with it, even after its item. The
     * operators of a Maybe do not pass on so late a disposal.
     */
    Object from(Function<CompositeDisposable, Maybe<Object>> outcome) {
        return switch (this) {
            case FLOWABLE ->
                Flowable.defer(() -> {
                    CompositeDisposable held = new CompositeDisposable();
                    return outcome.apply(held).toFlowable().doOnCancel(held::dispose);
                });
            case OBSERVABLE ->
                Observable.defer(() -> {
                    CompositeDisposable held = new CompositeDisposable();
                    return outcome.apply(held).toObservable().doOnDispose(held::dispose);
                });
            case SINGLE ->
                Single.defer(() -> {
                    CompositeDisposable held = new CompositeDisposable();
                    return outcome.apply(held).toSingle().doOnDispose(held::dispose);
                });
            case MAYBE ->
                Maybe.defer(() -> {
                    CompositeDisposable held = new CompositeDisposable();
                    return outcome.apply(held).doOnDispose(held::dispose);
                });
            case COMPLETABLE ->
                Completable.defer(() -> outcome.apply(new CompositeDisposable()).ignoreElement());
        };
    }
}

package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.ACROSS;
import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.MAY_BE_EMPTY;
import static io.github.retryreactive.conformance.Trait.ONE_VALUE;
import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.RXJAVA;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.reactivex.rxjava3.core.BackpressureStrategy;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Every way to apply a policy to a reactive type, each seen as a plain publisher so that one test fits all. */
@SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
enum Surface {
    MONO_TRANSFORMER(REACTOR, TRANSFORMER, ACROSS, ONE_VALUE, MAY_BE_EMPTY, DEMAND),
    FLUX_TRANSFORMER(REACTOR, TRANSFORMER, ACROSS, STREAM, MAY_BE_EMPTY, DEMAND),
    MONO_SPEC(REACTOR, RETRY_WHEN, ONE_VALUE, MAY_BE_EMPTY, DEMAND),
    FLUX_SPEC(REACTOR, RETRY_WHEN, STREAM, MAY_BE_EMPTY, DEMAND),
    FLOWABLE_TRANSFORMER(RXJAVA, TRANSFORMER, ACROSS, STREAM, MAY_BE_EMPTY, DEMAND),
    OBSERVABLE_TRANSFORMER(RXJAVA, TRANSFORMER, STREAM, MAY_BE_EMPTY),
    SINGLE_TRANSFORMER(RXJAVA, TRANSFORMER, ACROSS, ONE_VALUE),
    MAYBE_TRANSFORMER(RXJAVA, TRANSFORMER, ONE_VALUE, MAY_BE_EMPTY),
    COMPLETABLE_TRANSFORMER(RXJAVA, TRANSFORMER),
    FLOWABLE_HANDLER(RXJAVA, RETRY_WHEN, STREAM, MAY_BE_EMPTY, DEMAND),
    SINGLE_HANDLER(RXJAVA, RETRY_WHEN, ONE_VALUE),
    MAYBE_HANDLER(RXJAVA, RETRY_WHEN, ONE_VALUE, MAY_BE_EMPTY),
    COMPLETABLE_HANDLER(RXJAVA, RETRY_WHEN);

    private final List<Trait> traits;

    Surface(Trait... traits) {
        this.traits = List.of(traits);
    }

    static Stream<Surface> with(Trait... traits) {
        return Arrays.stream(values()).filter(surface -> surface.traits.containsAll(List.of(traits)));
    }

    boolean is(Trait trait) {
        return traits.contains(trait);
    }

    /** False for Completable. */
    boolean carriesItems() {
        return is(STREAM) || is(ONE_VALUE);
    }

    Publisher<String> retry(Publisher<String> source, RetryPolicy policy) {
        return retry(source, new Setup(policy));
    }

    Publisher<String> retry(Publisher<String> source, Setup setup) {
        return switch (this) {
            case MONO_TRANSFORMER ->
                setup.unwanted == null
                        ? Mono.fromDirect(source).transform(setup.reactor().transformer())
                        : Mono.fromDirect(source).transform(setup.reactor().transformerRetryingOn(setup.unwanted));
            case FLUX_TRANSFORMER ->
                setup.itemsAfter == null
                        ? Flux.from(source).transform(setup.reactor().transformer())
                        : Flux.from(source).transform(setup.reactor().transformerResuming(setup.itemsAfter));
            case MONO_SPEC -> Mono.fromDirect(source).retryWhen(setup.reactor().spec());
            case FLUX_SPEC -> Flux.from(source).retryWhen(setup.reactor().spec());
            case FLOWABLE_TRANSFORMER ->
                Flowable.fromPublisher(source)
                        .compose(
                                setup.itemsAfter == null
                                        ? setup.rx().<String>transformer()
                                        : setup.rx().<String>transformerResuming(setup.itemsAfter::apply));
            case OBSERVABLE_TRANSFORMER ->
                Observable.fromPublisher(source)
                        .compose(
                                setup.itemsAfter == null
                                        ? setup.rx().<String>transformer()
                                        : setup.rx().<String>transformerResuming(setup.itemsAfter::apply))
                        .toFlowable(BackpressureStrategy.MISSING);
            case SINGLE_TRANSFORMER ->
                Single.fromPublisher(source)
                        .compose(
                                setup.unwanted == null
                                        ? setup.rx().<String>transformer()
                                        : setup.rx().<String>transformerRetryingOn(setup.unwanted::test))
                        .toFlowable();
            case MAYBE_TRANSFORMER ->
                maybe(source)
                        .compose(
                                setup.unwanted == null
                                        ? setup.rx().<String>transformer()
                                        : setup.rx().<String>transformerRetryingOn(setup.unwanted::test))
                        .toFlowable();
            case COMPLETABLE_TRANSFORMER ->
                Completable.fromPublisher(source)
                        .compose(setup.rx().transformer())
                        .toFlowable();
            case FLOWABLE_HANDLER ->
                Flowable.fromPublisher(source).retryWhen(setup.rx().handler());
            case SINGLE_HANDLER ->
                Single.fromPublisher(source).retryWhen(setup.rx().handler()).toFlowable();
            case MAYBE_HANDLER -> maybe(source).retryWhen(setup.rx().handler()).toFlowable();
            case COMPLETABLE_HANDLER ->
                Completable.fromPublisher(source)
                        .retryWhen(setup.rx().handler())
                        .toFlowable();
        };
    }

    Publisher<String> across(Targets<String> targets, Function<String, Publisher<String>> call, Setup setup) {
        return switch (this) {
            case MONO_TRANSFORMER -> setup.reactor().across(targets, target -> Mono.fromDirect(call.apply(target)));
            case FLUX_TRANSFORMER -> setup.reactor().acrossMany(targets, call);
            case FLOWABLE_TRANSFORMER -> setup.rx().acrossMany(targets, call::apply);
            case SINGLE_TRANSFORMER ->
                setup.rx()
                        .across(targets, target -> Single.fromPublisher(call.apply(target)))
                        .toFlowable();
            default -> throw new UnsupportedOperationException(this + " takes no targets");
        };
    }

    /** Not {@code Maybe.fromPublisher}, which cancels the source at its value. */
    private static Maybe<String> maybe(Publisher<String> source) {
        return Flowable.fromPublisher(source).singleElement();
    }
}

package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.ONE_VALUE;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;

import io.github.retryreactive.conformance.Contest.Kit;
import io.github.retryreactive.conformance.Contest.Stage;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Two things that happen to one call at the same time. */
record Race(Surface surface, Kit kit, Stage stage, Move one, Move other) {
    /** What one thread does. */
    @SuppressWarnings("ImmutableEnumChecker") // Method references hold no state.
    enum Move {
        CANCEL(Contest::cancel),
        ERROR(Contest::error),
        ERROR_AND_RETRY(Contest::errorAndRetry),
        FINAL_ERROR(Contest::finalError),
        HEDGE(Contest::hedge),
        HEDGES_ERROR(Contest::hedgesError),
        HEDGES_ITEM(Contest::hedgesItem),
        HEDGES_TIMEOUT(Contest::hedgesTimeout),
        HEDGES_VALUE(Contest::hedgesValue),
        HOOK_DONE(Contest::hookDone),
        HOOK_ERROR(Contest::hookError),
        IDLE(Contest::idleAndRetry),
        ITEM(Contest::item),
        REQUEST(Contest::request),
        TIMEOUT(Contest::timeout),
        TIMEOUT_AND_RETRY(Contest::timeoutAndRetry),
        TIMER(Contest::timer),
        UNWANTED_VALUE(Contest::unwantedValue),
        VALUE(Contest::value);

        final Consumer<Contest> action;

        Move(Consumer<Contest> action) {
            this.action = action;
        }
    }

    static Stream<Race> all() {
        return Stream.of(
                        on(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.CANCEL, DEMAND),
                        on(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.REQUEST, DEMAND),
                        on(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.ERROR_AND_RETRY, DEMAND),
                        on(Stage.ATTEMPTING, Move.CANCEL, Move.CANCEL),
                        on(Stage.ATTEMPTING, Move.CANCEL, Move.VALUE),
                        on(Stage.ATTEMPTING, Move.CANCEL, Move.ITEM, STREAM),
                        on(Stage.ATTEMPTING, Move.CANCEL, Move.ERROR),
                        on(Stage.ATTEMPTING, Move.CANCEL, Move.ERROR_AND_RETRY),
                        on(Stage.ATTEMPTING, Move.CANCEL, Move.UNWANTED_VALUE, TRANSFORMER, ONE_VALUE),
                        on(Stage.ATTEMPTING, Move.CANCEL, Move.TIMEOUT_AND_RETRY, TRANSFORMER),
                        on(Stage.ATTEMPTING, Move.REQUEST, Move.VALUE, DEMAND),
                        on(Stage.ATTEMPTING, Move.REQUEST, Move.ERROR_AND_RETRY, DEMAND),
                        on(Stage.ATTEMPTING, Move.REQUEST, Move.TIMEOUT_AND_RETRY, TRANSFORMER, DEMAND),
                        on(Stage.ATTEMPTING, Move.TIMEOUT_AND_RETRY, Move.VALUE, TRANSFORMER),
                        on(Stage.ATTEMPTING, Move.TIMEOUT_AND_RETRY, Move.ITEM, TRANSFORMER, STREAM),
                        on(Stage.ATTEMPTING, Move.TIMEOUT_AND_RETRY, Move.ERROR_AND_RETRY, TRANSFORMER),
                        on(Stage.ATTEMPTING, Move.TIMEOUT, Move.UNWANTED_VALUE, TRANSFORMER, ONE_VALUE),
                        on(Stage.FLOWING, Move.CANCEL, Move.VALUE, STREAM),
                        on(Stage.FLOWING, Move.CANCEL, Move.ERROR_AND_RETRY, STREAM),
                        on(Stage.FLOWING, Move.REQUEST, Move.ERROR_AND_RETRY, STREAM, DEMAND),
                        on(Stage.WAITING, Move.TIMER, Move.CANCEL),
                        on(Stage.WAITING, Move.TIMER, Move.REQUEST, DEMAND),
                        on(Stage.KEEPING_A_VALUE, Move.TIMER, Move.CANCEL, TRANSFORMER, ONE_VALUE),
                        on(Stage.IN_BEFORE_RETRY, Move.HOOK_DONE, Move.CANCEL),
                        on(Stage.IN_BEFORE_RETRY, Move.HOOK_ERROR, Move.CANCEL),
                        on(Stage.IN_BEFORE_RETRY, Move.HOOK_DONE, Move.REQUEST, DEMAND),
                        on(Stage.IN_BEFORE_RETRY, Move.TIMEOUT, Move.CANCEL, TRANSFORMER),
                        on(Stage.IN_BEFORE_RETRY, Move.TIMEOUT, Move.HOOK_DONE, TRANSFORMER),
                        on(Stage.IN_BEFORE_RETRY, Move.TIMEOUT, Move.HOOK_ERROR, TRANSFORMER),
                        bare(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.CANCEL, DEMAND),
                        bare(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.ERROR_AND_RETRY, DEMAND),
                        bare(Stage.ATTEMPTING, Move.CANCEL, Move.CANCEL),
                        bare(Stage.ATTEMPTING, Move.CANCEL, Move.VALUE),
                        bare(Stage.ATTEMPTING, Move.CANCEL, Move.ERROR),
                        bare(Stage.ATTEMPTING, Move.CANCEL, Move.ERROR_AND_RETRY),
                        bare(Stage.WAITING, Move.TIMER, Move.CANCEL),
                        hedging(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.CANCEL, DEMAND),
                        hedging(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.REQUEST, DEMAND),
                        hedging(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.ERROR_AND_RETRY, DEMAND),
                        hedging(Stage.ATTEMPTING, Move.HEDGE, Move.CANCEL),
                        hedging(Stage.ATTEMPTING, Move.HEDGE, Move.VALUE),
                        hedging(Stage.ATTEMPTING, Move.HEDGE, Move.ITEM, STREAM),
                        hedging(Stage.ATTEMPTING, Move.HEDGE, Move.ERROR_AND_RETRY),
                        hedging(Stage.ATTEMPTING, Move.HEDGE, Move.FINAL_ERROR),
                        hedging(Stage.ATTEMPTING, Move.HEDGE, Move.TIMEOUT_AND_RETRY),
                        hedging(Stage.ATTEMPTING, Move.HEDGE, Move.REQUEST, DEMAND),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.VALUE),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.ITEM, STREAM),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.UNWANTED_VALUE, ONE_VALUE),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.ERROR),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.FINAL_ERROR),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.TIMEOUT),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.HEDGES_TIMEOUT),
                        hedging(Stage.HEDGED, Move.HEDGES_VALUE, Move.CANCEL),
                        hedging(Stage.HEDGED, Move.HEDGES_ITEM, Move.ITEM, STREAM),
                        hedging(Stage.HEDGED, Move.HEDGES_ITEM, Move.ERROR, STREAM),
                        hedging(Stage.HEDGED, Move.HEDGES_ITEM, Move.FINAL_ERROR, STREAM),
                        hedging(Stage.HEDGED, Move.HEDGES_ITEM, Move.CANCEL, STREAM),
                        hedging(Stage.HEDGED, Move.HEDGES_ITEM, Move.REQUEST, STREAM, DEMAND),
                        hedging(Stage.HEDGED, Move.HEDGES_ERROR, Move.ERROR_AND_RETRY),
                        hedging(Stage.HEDGED, Move.HEDGES_ERROR, Move.UNWANTED_VALUE, ONE_VALUE),
                        hedging(Stage.HEDGED, Move.HEDGES_ERROR, Move.CANCEL),
                        hedging(Stage.HEDGED, Move.HEDGES_TIMEOUT, Move.TIMEOUT_AND_RETRY),
                        hedging(Stage.HEDGED, Move.CANCEL, Move.CANCEL),
                        hedging(Stage.HEDGE_FAILED, Move.CANCEL, Move.ERROR_AND_RETRY),
                        idling(Stage.FLOWING, Move.IDLE, Move.ITEM),
                        idling(Stage.FLOWING, Move.IDLE, Move.VALUE),
                        idling(Stage.FLOWING, Move.IDLE, Move.ERROR_AND_RETRY),
                        idling(Stage.FLOWING, Move.IDLE, Move.CANCEL),
                        idling(Stage.FLOWING, Move.IDLE, Move.REQUEST),
                        idling(Stage.FLOWING, Move.ITEM, Move.CANCEL),
                        idling(Stage.ATTEMPTING, Move.ITEM, Move.CANCEL))
                .flatMap(Function.identity());
    }

    private static Stream<Race> on(Stage stage, Move one, Move other, Trait... traits) {
        return Surface.with(traits).map(surface -> new Race(surface, Kit.EVERYTHING, stage, one, other));
    }

    private static Stream<Race> bare(Stage stage, Move one, Move other, Trait... traits) {
        return onTransformers(Kit.NOTHING, stage, one, other, traits);
    }

    private static Stream<Race> hedging(Stage stage, Move one, Move other, Trait... traits) {
        return onTransformers(Kit.HEDGE, stage, one, other, traits);
    }

    private static Stream<Race> idling(Stage stage, Move one, Move other) {
        return Stream.of(Kit.IDLE_THEN_RETRY, Kit.IDLE_THEN_STOP)
                .flatMap(kit -> onTransformers(kit, stage, one, other, STREAM));
    }

    private static Stream<Race> onTransformers(Kit kit, Stage stage, Move one, Move other, Trait... traits) {
        return Surface.with(traits)
                .filter(surface -> surface.is(TRANSFORMER))
                .map(surface -> new Race(surface, kit, stage, one, other));
    }

    Contest prepare() {
        return new Contest(surface, kit, stage);
    }
}

package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.ONE_VALUE;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;

import io.github.retryreactive.conformance.Contest.Kit;
import io.github.retryreactive.conformance.Contest.Stage;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Two things that happen to one call at the same time. */
record Race(Surface surface, Kit kit, Stage stage, Move one, Move other) {
    private static final Set<Surface> DEFERRING =
            Set.of(Surface.MONO_TRANSFORMER, Surface.SINGLE_TRANSFORMER, Surface.COMPLETABLE_TRANSFORMER);

    /** What one thread does. */
    @SuppressWarnings("ImmutableEnumChecker") // Method references hold no state.
    enum Move {
        CANCEL(Contest::cancel),
        ERROR(Contest::error),
        ERROR_AND_RETRY(Contest::errorAndRetry),
        HOOK_DONE(Contest::hookDone),
        HOOK_ERROR(Contest::hookError),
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
                        deferred(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.CANCEL, DEMAND),
                        deferred(Stage.NOTHING_REQUESTED, Move.REQUEST, Move.ERROR_AND_RETRY, DEMAND),
                        deferred(Stage.ATTEMPTING, Move.CANCEL, Move.CANCEL),
                        deferred(Stage.ATTEMPTING, Move.CANCEL, Move.VALUE),
                        deferred(Stage.ATTEMPTING, Move.CANCEL, Move.ERROR),
                        deferred(Stage.ATTEMPTING, Move.CANCEL, Move.ERROR_AND_RETRY),
                        deferred(Stage.WAITING, Move.TIMER, Move.CANCEL))
                .flatMap(Function.identity());
    }

    private static Stream<Race> on(Stage stage, Move one, Move other, Trait... traits) {
        return Surface.with(traits).map(surface -> new Race(surface, Kit.EVERYTHING, stage, one, other));
    }

    /** On the surfaces whose first attempt can run without a loop. */
    private static Stream<Race> deferred(Stage stage, Move one, Move other, Trait... traits) {
        return Surface.with(traits)
                .filter(DEFERRING::contains)
                .flatMap(surface ->
                        Stream.of(Kit.LISTENER, Kit.NOTHING).map(kit -> new Race(surface, kit, stage, one, other)));
    }

    Contest prepare() {
        return new Contest(surface, kit, stage);
    }
}

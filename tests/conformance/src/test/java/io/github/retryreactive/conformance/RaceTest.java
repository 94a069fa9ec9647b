package io.github.retryreactive.conformance;

import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each {@link Race} on two real threads. {@link Contest#verify()} has what must hold. */
class RaceTest {
    private static final int ROUNDS = 100;

    /** A thread waits this long for the other and then goes on, so that a busy machine weakens the test but cannot stall it. */
    private static final int MOST_SPINS = 1000;

    @ParameterizedTest
    @MethodSource("io.github.retryreactive.conformance.Race#all")
    void aCallEndsOnceAndLeavesNothingBehind(Race race) {
        run(race);
    }

    @Tag("long")
    @ParameterizedTest
    @MethodSource("io.github.retryreactive.conformance.Race#all")
    void aCallEndsOnceAndLeavesNothingBehindOverManyMoreRounds(Race race) {
        for (int i = 0; i < 200; i++) {
            run(race);
        }
    }

    private static void run(Race race) {
        try (Rig rig = new Rig(race.surface())) {
            rig.catchDroppedSignals();
            List<Contest> contests =
                    Stream.generate(race::prepare).limit(ROUNDS).toList();
            AtomicIntegerArray arrivals = new AtomicIntegerArray(ROUNDS);

            CompletableFuture<Void> other = CompletableFuture.runAsync(() -> play(race.other(), contests, arrivals));
            play(race.one(), contests, arrivals);
            other.join();

            contests.forEach(Contest::verify);
        }
    }

    private static void play(Race.Move move, List<Contest> contests, AtomicIntegerArray arrivals) {
        Random stagger = new Random(move.name().hashCode());
        for (int round = 0; round < ROUNDS; round++) {
            arrivals.incrementAndGet(round);
            for (int spins = 0; arrivals.get(round) < 2 && spins < MOST_SPINS; spins++) {
                Thread.onSpinWait();
            }
            // Moves differ in length, so the short one must land anywhere within the long one.
            for (int spins = stagger.nextInt(1 << stagger.nextInt(7)); spins > 0; spins--) {
                Thread.onSpinWait();
            }
            move.action.accept(contests.get(round));
        }
    }
}

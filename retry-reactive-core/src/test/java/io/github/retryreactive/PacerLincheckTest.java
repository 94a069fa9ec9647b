package io.github.retryreactive;

import static java.time.Duration.ofSeconds;

import io.github.retryreactive.internal.pacer.Turn;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Under every interleaving that Lincheck tries, the line acts in some order, and nobody is left asleep at its head. */
@Tag("lincheck")
class PacerLincheckTest {
    /** One attempt runs and two wait. Lincheck makes this itself, so it and its operations are public. */
    public static class OneSlot {
        private static final Moment LATER = Moment.atMillis(1_000);

        private final Pacer pacer =
                Pacer.builder().maxConcurrency(1).maxRate(2, ofSeconds(1)).build();
        private final Caller running = new Caller(pacer);
        private final Caller first = new Caller(pacer);
        private final Caller second = new Caller(pacer);

        @Operation(nonParallelGroup = "running")
        public void finish() {
            running.release();
        }

        @Operation(nonParallelGroup = "first")
        public long timerOfFirst() {
            return first.poll();
        }

        @Operation(nonParallelGroup = "first")
        public void cancelFirst() {
            first.release();
        }

        @Operation
        public boolean hedge() {
            return running.turn.tryHedge(LATER) != null;
        }

        @Operation
        public int waiting() {
            return pacer.status().waiting();
        }

        @Validate
        public void whoeverMayGoHasBeenWoken() {
            Caller next = first.released ? second : first;
            boolean asleep = !next.started && !next.woken.get();
            if (asleep && next.poll() == Turn.GO) {
                throw new IllegalStateException("A call could start, but nothing woke it");
            }
        }
    }

    private static final class Caller {
        final AtomicBoolean woken = new AtomicBoolean();
        final Turn turn;
        boolean started;
        boolean released;

        Caller(Pacer pacer) {
            turn = Turns.join(pacer, Moment.ZERO, 1, 1, () -> woken.set(true));
        }

        long poll() {
            if (released) {
                return Turn.TOO_LATE;
            }
            woken.set(false);
            long wait = turn.poll(OneSlot.LATER);
            started = wait == Turn.GO;
            return wait;
        }

        void release() {
            if (!released) {
                released = true;
                turn.release(OneSlot.LATER);
            }
        }
    }

    private static void check(int scenarios, int interleavings) {
        new ModelCheckingOptions()
                .iterations(scenarios)
                .invocationsPerIteration(interleavings)
                .threads(3)
                .actorsPerThread(2)
                .actorsBefore(0)
                .actorsAfter(0)
                .check(OneSlot.class);
    }

    @Test
    void cancelTimerAndReleaseMayRace() {
        check(3, 20);
    }

    @Tag("long")
    @Test
    void cancelTimerAndReleaseMayRaceInManyMoreWays() {
        check(30, 200);
    }
}

package io.github.retryreactive;

import static java.time.Duration.ofSeconds;

import io.github.retryreactive.internal.pacer.Turn;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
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
        private final Caller running;
        private final Caller first;
        private final Caller second;

        public OneSlot() {
            this(false);
        }

        OneSlot(boolean withShare) {
            Pacer batch = withShare ? pacer.upTo(0.5) : pacer;
            running = new Caller(batch);
            first = new Caller(batch);
            second = new Caller(pacer);
        }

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
            boolean isAnyAwake =
                    Stream.of(first, second).anyMatch(call -> !call.released && !call.started && call.woken.get());
            if (!isAnyAwake && Stream.of(first, second).anyMatch(call -> !call.started && call.poll() == Turn.GO)) {
                throw new IllegalStateException("A call could start, but nothing woke it");
            }
        }
    }

    /** The same, but the attempt that runs and the first that waits have a share of their own. */
    public static class WithShare extends OneSlot {
        public WithShare() {
            super(true);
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

    private static void check(Class<?> line, int scenarios, int interleavings) {
        new ModelCheckingOptions()
                .iterations(scenarios)
                .invocationsPerIteration(interleavings)
                .threads(3)
                .actorsPerThread(2)
                .actorsBefore(0)
                .actorsAfter(0)
                .check(line);
    }

    @Test
    void cancelTimerAndReleaseMayRace() {
        check(OneSlot.class, 3, 20);
        check(WithShare.class, 3, 20);
    }

    @Tag("long")
    @Test
    void cancelTimerAndReleaseMayRaceInManyMoreWays() {
        check(OneSlot.class, 30, 200);
        check(WithShare.class, 30, 200);
    }
}

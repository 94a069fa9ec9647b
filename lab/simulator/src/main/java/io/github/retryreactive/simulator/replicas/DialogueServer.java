package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.simulator.engine.Run;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;

/** A server that behaves as those in Dialogue's simulation do. A request is always among those that count as in flight. */
final class DialogueServer implements Replica {
    private static final int OVERLOAD_SLOWDOWN = 5;

    private final NavigableMap<Long, Behavior> byStartTime = new TreeMap<>();
    private int inFlight;

    /**
     * How the server treats the requests that arrive in one period.
     *
     * @param status follows from the number in flight when the answer is due
     * @param nanos follows from the number in flight when the request arrives
     */
    record Behavior(IntUnaryOperator status, IntToLongFunction nanos) {
        static Behavior fixed(int status, Duration time) {
            return new Behavior(inFlight -> status, inFlight -> time.toNanos());
        }

        /** The time grows with the load until it has doubled at the capacity, and beyond that it jumps. */
        static Behavior slowing(int status, Duration whenIdle, int capacity) {
            long idle = whenIdle.toNanos();
            return new Behavior(
                    inFlight -> status,
                    inFlight -> inFlight <= capacity ? idle + idle * inFlight / capacity : OVERLOAD_SLOWDOWN * idle);
        }

        Behavior failingAbove(int mostInFlight) {
            return new Behavior(inFlight -> inFlight > mostInFlight ? 500 : status.applyAsInt(inFlight), nanos);
        }
    }

    DialogueServer(Behavior first) {
        byStartTime.put(0L, first);
    }

    /** Changes the behavior for the requests that arrive from this second on. */
    DialogueServer from(int second, Behavior next) {
        byStartTime.put(Duration.ofSeconds(second).toNanos(), next);
        return this;
    }

    @Override
    public void take(Run run, Consumer<Response> respond) {
        Behavior behavior = byStartTime.floorEntry(run.events().now()).getValue();
        inFlight++;
        // In Dialogue, an answer comes before a call that is due at the same instant. Our queue leaves such ties to
        // chance, so the answer is a nanosecond early.
        run.events().after(behavior.nanos().applyAsLong(inFlight) - 1, () -> {
            int status = behavior.status().applyAsInt(inFlight);
            inFlight--;
            respond.accept(new Response(status, 0));
        });
    }
}

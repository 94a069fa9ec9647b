package io.github.retryreactive.internal.loop;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The thread-locals that a call had when it was subscribed to.
 *
 * <p>Applications carry thread-locals to a scheduler with a hook that captures them whenever a task is scheduled. But a
 * call is often scheduled from another call's thread: when its turn comes, or when a source that both share fails. So
 * the loop applies that hook once, at subscription, and runs the call's later work inside the result.
 */
final class ThreadLocals {
    private static final ThreadLocal<@Nullable Runnable> TASK = new ThreadLocal<>();

    /** Whose thread-locals this thread has now. A hook that clears them when it ends must not run inside itself for an event. */
    private static final ThreadLocal<@Nullable InForce> IN_FORCE = new ThreadLocal<>();

    @SuppressWarnings("UnnecessaryLambda") // Told apart by identity from what a hook makes of it.
    static final Runnable RUN_TASK = () -> Objects.requireNonNull(TASK.get()).run();

    private ThreadLocals() {}

    /** Returns true if there is no hook, or this thread is running inside it already. */
    static boolean areInForce(Runnable captured) {
        if (captured == RUN_TASK) {
            return true;
        }
        InForce at = IN_FORCE.get();
        while (at != null && at.captured != captured) {
            at = at.around;
        }
        return at != null;
    }

    /** Runs a task inside what the hook made of {@link #RUN_TASK}, even if that is in force: the user's code may have run since. */
    static void run(Runnable captured, Runnable task) {
        if (captured == RUN_TASK) {
            task.run();
            return;
        }
        TASK.set(task);
        try {
            within(new InForce(captured, null), captured);
        } finally {
            TASK.remove();
        }
    }

    /** Runs work on the thread that a call's thread-locals have just been captured from, as were those of the calls around it. */
    static void having(Runnable captured, Runnable work) {
        within(new InForce(captured, IN_FORCE.get()), work);
    }

    private static void within(InForce values, Runnable work) {
        InForce before = IN_FORCE.get();
        IN_FORCE.set(values);
        try {
            work.run();
        } finally {
            IN_FORCE.set(before);
        }
    }

    private static final class InForce {
        final Runnable captured;
        final @Nullable InForce around;

        InForce(Runnable captured, @Nullable InForce around) {
            this.captured = captured;
            this.around = around;
        }
    }
}

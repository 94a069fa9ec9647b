package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.log.Log;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Runs a line's wake-ups, which one call does for another.
 *
 * <p>A wake-up normally just gives a task to the woken call's scheduler. If that scheduler runs tasks inline or refuses
 * them, the woken call goes on at once and wakes the next, and so on down the line. So past a small depth, wake-ups wait
 * for the one that is running to return. They do not always wait, since a woken call may block until a later one ends.
 */
final class WakeUps {
    private static final int DEEPEST = 8;
    private static final ThreadLocal<@Nullable WakeUps> RUNNING = new ThreadLocal<>();

    private final Queue<Runnable> pending = new ArrayDeque<>(1);
    private int depth;

    private WakeUps() {}

    static void run(Runnable wake) {
        WakeUps running = RUNNING.get();
        if (running != null) {
            running.add(wake);
            return;
        }
        WakeUps first = new WakeUps();
        RUNNING.set(first);
        try {
            first.add(wake);
        } finally {
            RUNNING.remove();
        }
    }

    private void add(Runnable wake) {
        pending.add(wake);
        if (depth == DEEPEST) {
            return;
        }
        depth++;
        for (Runnable next = pending.poll(); next != null; next = pending.poll()) {
            try {
                next.run();
            } catch (Throwable error) {
                // It belongs to the woken call, and must not end the one that woke it.
                Log.ignored("The subscriber or scheduler of a call in a pacer's line", error);
            }
        }
        depth--;
    }
}

package io.github.retryreactive.internal.loop;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries an attempt's record on the thread, since RxJava has no Context.
 *
 * <p>A loop puts its attempt's record there while it calls upstream: to subscribe, request or cancel. While it calls
 * downstream, it puts back the record that it found when it started. So the record follows a chain across this library's
 * own thread hops, and never reaches code that runs below its transformer.
 */
public final class EnclosingAttempt {
    /** An array, so that one look-up serves a whole swap, and so that an idle thread holds no class of ours. */
    private static final ThreadLocal<@Nullable Object[]> SLOT = ThreadLocal.withInitial(() -> new Object[1]);

    private EnclosingAttempt() {}

    /** Returns the record of the attempt that this thread is working in. */
    public static @Nullable AttemptRecord current() {
        return (AttemptRecord) SLOT.get()[0];
    }

    /** Runs work with a record, or none, on the thread. */
    public static void within(@Nullable AttemptRecord attempt, Runnable work) {
        within(attempt, (task, none) -> task.run(), work, work);
    }

    /** As above, for the paths that every call takes: a method reference and its two arguments need no allocation. */
    public static <A, B> void within(@Nullable AttemptRecord attempt, BiConsumer<A, B> work, A first, B second) {
        @Nullable Object[] slot = SLOT.get();
        Object before = slot[0];
        if (before == attempt) {
            work.accept(first, second);
            return;
        }
        slot[0] = attempt;
        try {
            work.accept(first, second);
        } finally {
            slot[0] = before;
        }
    }
}

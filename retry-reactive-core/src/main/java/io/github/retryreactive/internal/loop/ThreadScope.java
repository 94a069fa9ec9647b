package io.github.retryreactive.internal.loop;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries a scope on the thread, since RxJava has no Context.
 *
 * <p>A loop puts its attempt's scope there while it calls upstream: to subscribe, request or cancel. While it calls
 * downstream, it puts back the scope that it found when it started. So the scope follows a chain across this library's
 * own thread hops, and never reaches code that runs below its transformer.
 */
public final class ThreadScope {
    private static final int SCOPE = 0;
    private static final int THREAD = 1;

    /** An array, so that one look-up serves a whole swap, and so that an idle thread holds no class of ours. */
    private static final ThreadLocal<@Nullable Object[]> SLOT =
            ThreadLocal.withInitial(() -> new Object[] {null, Thread.currentThread()});

    private ThreadScope() {}

    /** Returns this thread's slot. Looking it up is much of what a call costs, so a loop keeps the one that it started on. */
    public static @Nullable Object[] slot() {
        return SLOT.get();
    }

    /** Returns the scope that this thread is working in. */
    public static @Nullable Scope current() {
        return in(slot());
    }

    /** Returns the scope in this thread's slot. One that has ended was left there by a queue that calls share. */
    public static @Nullable Scope in(@Nullable Object[] slot) {
        Scope scope = (Scope) slot[SCOPE];
        return scope == null || scope.hasEnded() ? null : scope;
    }

    /** Runs work with a scope, or none, on the thread. */
    public static void within(@Nullable Scope scope, Runnable work) {
        within(slot(), scope, (task, none) -> task.run(), work, work);
    }

    /**
     * As above, for the paths that every call takes: a method reference and its two arguments need no allocation.
     *
     * @param likelySlot a slot that was looked up earlier, perhaps on another thread
     */
    public static <A, B> void within(
            @Nullable Object[] likelySlot, @Nullable Scope scope, BiConsumer<A, B> work, A first, B second) {
        @Nullable Object[] slot = likelySlot[THREAD] == Thread.currentThread() ? likelySlot : slot();
        Object before = slot[SCOPE];
        if (before == scope) {
            work.accept(first, second);
            return;
        }
        slot[SCOPE] = scope;
        try {
            work.accept(first, second);
        } finally {
            slot[SCOPE] = before;
        }
    }
}

package io.github.retryreactive.internal.failure;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The errors that an HTTP client's own retries have given up on, which no policy above it retries again.
 *
 * <p>The caller must get its error unwrapped and unmodified, so the mark is kept beside it: by identity, and only for as
 * long as the error lives.
 */
public final class GivenUp {
    private static final Set<Mark> MARKS = ConcurrentHashMap.newKeySet();
    private static final ReferenceQueue<Throwable> COLLECTED = new ReferenceQueue<>();

    private GivenUp() {}

    /** Marks an error, which must belong to one call alone: never a shared constant. */
    public static void add(Throwable error) {
        for (Reference<?> stale = COLLECTED.poll(); stale != null; stale = COLLECTED.poll()) {
            MARKS.remove(stale);
        }
        MARKS.add(new Mark(error, COLLECTED));
    }

    /** Returns whether this very error, not one of its causes, is marked. */
    public static boolean contains(Throwable error) {
        return !MARKS.isEmpty() && MARKS.contains(new Mark(error, null));
    }

    private static final class Mark extends WeakReference<Throwable> {
        private final int hash;

        Mark(Throwable error, @Nullable ReferenceQueue<Throwable> queue) {
            super(error, queue);
            hash = System.identityHashCode(error);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            Throwable error = get();
            return other == this || (error != null && other instanceof Mark mark && mark.get() == error);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}

package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.failure.Failure;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The fallback for an outer attempt whose record did not reach an inner layer: {@code retryWhen}'s first attempt, and in
 * RxJava anything behind a thread hop of the user's. The inner layer leaves its deeds beside the error that it stops on.
 *
 * <p>An attempt sees only marks made after it began, so an exception that is thrown again and again does not carry one
 * call's fate to the next.
 */
public final class Marks {
    private static final AtomicInteger SEQUENCE = new AtomicInteger();
    private static final Map<Key, Mark> BY_ERROR = new ConcurrentHashMap<>();
    private static final ReferenceQueue<Throwable> COLLECTED = new ReferenceQueue<>();
    private static final ThreadLocal<@Nullable Mark> DELIVERING = new ThreadLocal<>();

    private Marks() {}

    static int sequence() {
        return SEQUENCE.get();
    }

    /** Marks an error for as long as it lives. Only for errors of HTTP calls: others are often shared by many calls. */
    public static void leave(Throwable error, Set<Deed> deeds) {
        for (Reference<?> stale = COLLECTED.poll(); stale != null; stale = COLLECTED.poll()) {
            BY_ERROR.remove(stale);
        }
        BY_ERROR.put(new Key(error, COLLECTED), new Mark(deeds));
    }

    /** Marks whatever error reaches an outer layer while this thread delivers one. */
    public static void during(Runnable delivery, Set<Deed> deeds) {
        Mark outer = DELIVERING.get();
        DELIVERING.set(new Mark(deeds));
        try {
            delivery.run();
        } finally {
            DELIVERING.set(outer);
        }
    }

    /** Returns the deeds marked on an attempt's error, its causes and the errors that it combines. */
    public static Set<Deed> on(Failure failure, AttemptRecord attempt) {
        Set<Deed> deeds = Deed.none();
        if (sequence() == attempt.marksBefore) {
            return deeds;
        }
        add(DELIVERING.get(), attempt, deeds);
        if (!BY_ERROR.isEmpty()) {
            for (Throwable error : failure.errors()) {
                for (Throwable link : Causes.of(error)) {
                    add(BY_ERROR.get(new Key(link, null)), attempt, deeds);
                }
            }
        }
        return deeds;
    }

    private static void add(@Nullable Mark mark, AttemptRecord attempt, Set<Deed> deeds) {
        if (mark != null && mark.number - attempt.marksBefore > 0) {
            deeds.addAll(mark.deeds);
        }
    }

    private static final class Mark {
        final int number = SEQUENCE.incrementAndGet();
        final Set<Deed> deeds;

        Mark(Set<Deed> deeds) {
            this.deeds = deeds;
        }
    }

    private static final class Key extends WeakReference<Throwable> {
        private final int hash;

        Key(Throwable error, @Nullable ReferenceQueue<Throwable> queue) {
            super(error, queue);
            hash = System.identityHashCode(error);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            Throwable error = get();
            return other == this || (error != null && other instanceof Key key && key.get() == error);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}

package io.github.retryreactive.internal.loop;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a value for as long as an error lives. A {@code WeakHashMap} would confuse errors that are equal, as Kotlin's data
 * classes are. Thread-safe.
 */
final class ByError<V> {
    private final Map<Key, V> values = new HashMap<>(2);
    private final ReferenceQueue<Throwable> collected = new ReferenceQueue<>();

    synchronized void put(Throwable error, V value) {
        for (Reference<?> key = collected.poll(); key != null; key = collected.poll()) {
            values.remove(key);
        }
        values.put(new Key(error, collected), value);
    }

    synchronized @Nullable V get(Throwable error) {
        return values.get(new Key(error, null));
    }

    private static final class Key extends WeakReference<Throwable> {
        private final int hash;

        Key(Throwable error, @Nullable ReferenceQueue<Throwable> collected) {
            super(error, collected);
            hash = System.identityHashCode(error);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            Throwable error = get();
            return this == other || (error != null && other instanceof Key key && key.refersTo(error));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}

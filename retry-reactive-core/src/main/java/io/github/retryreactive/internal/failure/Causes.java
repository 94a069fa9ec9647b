package io.github.retryreactive.internal.failure;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Walks an error's cause chain, of any depth, even one that loops. */
public final class Causes {
    private Causes() {}

    /** Returns the error and then its causes. Links of a loop may come more than once, but the walk ends. */
    public static Iterable<Throwable> of(Throwable error) {
        return () -> new Walk(error);
    }

    /** Returns the outermost link that passes a test, or null. */
    public static @Nullable Throwable find(Throwable error, Predicate<? super Throwable> test) {
        for (Throwable link : of(error)) {
            if (test.test(link)) {
                return link;
            }
        }
        return null;
    }

    /** Returns the message of one link, or "" if it has none. */
    static String messageOf(Throwable link) {
        String message = link.getMessage();
        return message == null ? "" : message;
    }

    /** Brent's cycle detection: remembers one link, and moves it on each time the distance walked doubles. */
    private static final class Walk implements Iterator<Throwable> {
        private @Nullable Throwable next;
        private @Nullable Throwable remembered;
        private int steps;

        Walk(Throwable error) {
            next = error;
        }

        @Override
        public boolean hasNext() {
            return next != null && next != remembered;
        }

        @Override
        public Throwable next() {
            Throwable link = next;
            if (link == null) {
                throw new NoSuchElementException();
            }
            if (Integer.bitCount(++steps) == 1) {
                remembered = link;
            }
            next = link.getCause();
            return link;
        }
    }
}

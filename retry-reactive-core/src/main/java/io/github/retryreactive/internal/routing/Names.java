package io.github.retryreactive.internal.routing;

import io.github.retryreactive.internal.Require;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URL;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gives targets names that are safe to show in logs and meters. Thread-safe. */
public final class Names<T> {
    private final @Nullable Function<? super T, String> chosen;
    private final AtomicInteger unnamed = new AtomicInteger();

    /** Takes the user's own way of naming a target, if there is one. */
    public Names(@Nullable Function<? super T, String> chosen) {
        this.chosen = chosen;
    }

    String of(T target) {
        if (chosen != null) {
            return Require.nonNull(chosen.apply(target), "A target's name");
        }
        boolean isPlain = target instanceof CharSequence
                || target instanceof URI
                || target instanceof URL
                || target instanceof SocketAddress
                || target instanceof Number
                || target instanceof Enum;
        if (!isPlain) {
            return "#" + unnamed.incrementAndGet();
        }
        String text = target.toString();
        return text.contains("/") || text.contains("@") ? withoutSecrets(text) : text;
    }

    /** Leaves out what comes before an address's host, and its query and fragment. */
    public static String withoutSecrets(String address) {
        String scheme = address.replaceFirst("(?s)^([\\w:+.-]+://)?.*", "$1");
        String beforeQuery = address.substring(scheme.length()).replaceFirst("(?s)[?#].*", "");
        // With an @ in the query, that may really be the rest of a password.
        boolean isAmbiguous = address.lastIndexOf('@') >= scheme.length() + beforeQuery.length();
        return scheme + (isAmbiguous ? "..." : beforeQuery.substring(beforeQuery.lastIndexOf('@') + 1));
    }
}

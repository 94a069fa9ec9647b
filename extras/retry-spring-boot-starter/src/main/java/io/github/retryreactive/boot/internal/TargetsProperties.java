package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Targets;
import io.github.retryreactive.internal.client.BaseUris;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The places that can serve one service's calls. With neither list, they are the application's bean of the same name. The
 * URIs are bound as text, because Boot's report of a failed conversion would show a password.
 *
 * @param spread Base URIs of equal replicas, which share the calls.
 * @param inOrder Base URIs of a primary and then its backups.
 * @param httpServices HTTP service groups whose calls go to these targets. Each needs a policy too.
 */
@ConfigurationProperties(Names.TARGETS + ".*") // Read only by the processor that writes the metadata for IDEs.
public record TargetsProperties(
        @DefaultValue List<String> spread,
        @DefaultValue List<String> inOrder,
        @DefaultValue List<String> httpServices) {

    /** After a path, a second URI would pass for more of that path. */
    private static final Pattern SECOND_URI = Pattern.compile("(?i)[,;|\\s]https?://");

    ConfiguredTargets toTargets(String name, Section section) {
        List<URI> replicas = uris(spread, section, "spread");
        List<URI> primaryFirst = uris(inOrder, section, "in-order");
        if (!replicas.isEmpty() && !primaryFirst.isEmpty()) {
            throw section.invalid("in-order", "It cannot stand beside spread. Remove one, or set it to an empty value");
        }
        Targets<URI> listed = null;
        if (!replicas.isEmpty()) {
            listed = Targets.spread(replicas);
        } else if (!primaryFirst.isEmpty()) {
            listed = Targets.inOrder(primaryFirst);
        }
        return new ConfiguredTargets(name, listed, Names.groups(httpServices), section);
    }

    /** Skips an empty entry, which a trailing comma or a placeholder such as {@code ${BACKUP:}} leaves. */
    private static List<URI> uris(List<String> entries, Section section, String key) {
        List<URI> uris = new ArrayList<>();
        for (int index = 0; index < entries.size(); index++) {
            String text = entries.get(index).strip();
            if (!text.isEmpty()) {
                try {
                    uris.add(baseUri(text));
                } catch (IllegalArgumentException fault) {
                    throw section.invalid(
                            key,
                            "Each entry must be a base URI such as https://example.com/api, but entry " + (index + 1)
                                    + " " + fault.getMessage());
                }
            }
        }
        return uris;
    }

    /** Throws an exception that says what is wrong with the text, and does not quote it. */
    private static URI baseUri(String text) {
        if (text.contains("${")) {
            throw new IllegalArgumentException("has a placeholder that no property or variable fills");
        }
        if (SECOND_URI.matcher(text).find()) {
            throw new IllegalArgumentException(
                    "holds several. Give each its own entry, or write the whole list as one value with commas");
        }
        try {
            URI uri = new URI(text);
            String fault = BaseUris.faultOf(uri);
            if (fault != null) {
                throw new IllegalArgumentException(fault);
            }
            return uri;
        } catch (URISyntaxException malformed) {
            throw new IllegalArgumentException("is malformed: " + malformed.getReason());
        }
    }
}

package io.github.retryreactive.reactor.internal;

import java.net.URI;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a request goes.
 *
 * @param scheme in lower case
 * @param host in lower case, and empty for a relative URL
 * @param port the scheme's default, if the URL has none
 */
public record Destination(String scheme, String host, int port) {
    private static final Pattern PORT = Pattern.compile(":(\\d{1,5})$");

    /** Reads the authority as text, because {@link URI#getHost()} has no answer for a name with an underscore. */
    public static Destination of(URI url) {
        String scheme = Objects.toString(url.getScheme(), "http").toLowerCase(Locale.ROOT);
        String authority = Objects.toString(url.getRawAuthority(), "").toLowerCase(Locale.ROOT);
        String address = authority.substring(authority.lastIndexOf('@') + 1);
        Matcher port = PORT.matcher(address);
        return port.find()
                ? new Destination(scheme, address.substring(0, port.start()), Integer.parseInt(port.group(1)))
                : new Destination(scheme, address, scheme.equals("https") ? 443 : 80);
    }
}

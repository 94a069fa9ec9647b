package io.github.retryreactive.internal.http;

import java.net.URI;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a request goes. */
public final class Destination {
    private static final Pattern PORT = Pattern.compile(":(\\d{1,5})$");

    private final String scheme;
    private final String host;
    private final int port;

    private Destination(String scheme, String host, int port) {
        this.scheme = scheme;
        this.host = host;
        this.port = port;
    }

    /** Returns the scheme in lower case. */
    public String scheme() {
        return scheme;
    }

    /** Returns the host in lower case, or "" for a relative URL. */
    public String host() {
        return host;
    }

    /** Returns the port, which is the scheme's default if the URL has none. */
    public int port() {
        return port;
    }

    /** Returns a destination such as {@code https://example.com:443}, given its scheme and host in lower case. */
    public static String text(String scheme, String host, int port) {
        boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
        return scheme + "://" + (bareIpv6 ? "[" + host + "]" : host) + ":" + port;
    }

    /** Returns this destination as {@link #text(String, String, int)} does. */
    public String text() {
        return text(scheme, host, port);
    }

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

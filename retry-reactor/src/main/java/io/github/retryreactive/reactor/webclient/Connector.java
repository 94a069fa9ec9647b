package io.github.retryreactive.reactor.webclient;

/** The HTTP client under a WebClient. Each tells different things about a request, and has different faults. */
enum Connector {
    NETTY,
    JDK,
    JETTY,
    APACHE,
    OTHER;

    /** Goes by the name of the class, since none of these clients need be present. */
    static Connector of(Object nativeRequest) {
        String name = nativeRequest.getClass().getName();
        if (name.startsWith("reactor.netty.")) {
            return NETTY;
        }
        if (name.startsWith("jdk.internal.net.http.")) {
            return JDK;
        }
        if (name.startsWith("org.eclipse.jetty.")) {
            return JETTY;
        }
        return name.startsWith("org.apache.hc.") ? APACHE : OTHER;
    }

    /** Returns false for a byte that this client would replace with a question mark in a header. */
    boolean canSendInHeader(int octet) {
        return switch (this) {
            case JDK -> octet < 0x80;
            case APACHE -> octet < 0x80 || octet >= 0xa0;
            default -> true;
        };
    }
}

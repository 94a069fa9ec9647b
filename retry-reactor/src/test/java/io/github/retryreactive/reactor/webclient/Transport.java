package io.github.retryreactive.reactor.webclient;

/** The connectors and protocols that the tests run on. HTTP/2 is over TLS, as it is in production. */
enum Transport {
    NETTY_HTTP1,
    NETTY_HTTP2,
    JDK_HTTP1,
    JDK_HTTP2,
    JETTY,
    APACHE;

    boolean isNetty() {
        return this == NETTY_HTTP1 || this == NETTY_HTTP2;
    }

    boolean isHttp2() {
        return this == NETTY_HTTP2 || this == JDK_HTTP2;
    }
}

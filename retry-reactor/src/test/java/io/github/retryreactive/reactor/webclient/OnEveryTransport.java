package io.github.retryreactive.reactor.webclient;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs a test once for each {@link Transport} but Apache's, where nothing can close a stalled connection. */
@Retention(RetentionPolicy.RUNTIME)
@OnTransports({Transport.NETTY_HTTP1, Transport.NETTY_HTTP2, Transport.JDK_HTTP1, Transport.JDK_HTTP2, Transport.JETTY})
@interface OnEveryTransport {}

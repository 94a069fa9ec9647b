package io.github.retryreactive.reactor.webclient;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs a test on each of Spring's four connectors, over HTTP/1.1. */
@Retention(RetentionPolicy.RUNTIME)
@OnTransports({Transport.NETTY_HTTP1, Transport.JDK_HTTP1, Transport.JETTY, Transport.APACHE})
@interface OnEveryConnector {}

package io.github.retryreactive.reactor.webclient;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Runs a test on the Netty and the JDK connector, over HTTP/1.1. */
@Retention(RetentionPolicy.RUNTIME)
@OnTransports({Transport.NETTY_HTTP1, Transport.JDK_HTTP1})
@interface OnBothConnectors {}

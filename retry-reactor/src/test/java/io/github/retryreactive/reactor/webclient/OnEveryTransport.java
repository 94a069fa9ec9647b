package io.github.retryreactive.reactor.webclient;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a test once for each {@link Transport} but Apache's, where nothing can close a stalled connection. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(value = Transport.class, mode = EnumSource.Mode.EXCLUDE, names = "APACHE")
@interface OnEveryTransport {}

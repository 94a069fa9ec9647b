package io.github.retryreactive.reactor.webclient;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a test once for each {@link Transport}. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(Transport.class)
@interface OnEveryTransport {}

package io.github.retryreactive.conformance.replicas;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a test on the WebClient filter and on the Retrofit adapter. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(Client.class)
@interface OnBothClients {}

package io.github.retryreactive.reactor.webclient;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.AnnotationBasedArgumentsProvider;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.ArgumentsSource;
import org.junit.jupiter.params.support.ParameterDeclarations;

/**
 * Runs a test on two or more transports. {@code mvn verify} runs the first and {@code -Pmatrix} the rest. To run them
 * all, pass {@code -Dtest.transports=all}.
 */
@Retention(RetentionPolicy.RUNTIME)
@Tag("transports")
@ParameterizedTest
@ArgumentsSource(OnTransports.Selection.class)
@interface OnTransports {
    Transport[] value();

    final class Selection extends AnnotationBasedArgumentsProvider<OnTransports> {
        @Override
        protected Stream<Arguments> provideArguments(
                ParameterDeclarations parameters, ExtensionContext context, OnTransports on) {
            Stream<Arguments> all = Stream.of(on.value()).map(Arguments::of);
            String selection = System.getProperty("test.transports", "all");
            return switch (selection) {
                case "first" -> all.limit(1);
                case "rest" -> all.skip(1);
                case "all" -> all;
                default -> throw new IllegalArgumentException("test.transports is first, rest or all: " + selection);
            };
        }
    }
}

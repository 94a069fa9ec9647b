package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * What the properties say about one policy.
 *
 * @param builder the policy's settings, already checked
 * @param httpServices the HTTP service groups to attach it to
 * @param clientOptions sets the options of those groups' filter
 * @param invalidHttpServices makes the error that stops start-up and names the key {@code http-services}
 */
public record ConfiguredPolicy(
        RetryPolicy.Builder builder,
        List<String> httpServices,
        UnaryOperator<WebClientRetry> clientOptions,
        Function<String, RuntimeException> invalidHttpServices) {}

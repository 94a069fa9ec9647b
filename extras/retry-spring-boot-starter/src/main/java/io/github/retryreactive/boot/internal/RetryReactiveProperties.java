package io.github.retryreactive.boot.internal;

import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The root of the properties.
 *
 * @param policies Retry policies by name. Each becomes a RetryPolicy bean with its name as the qualifier.
 */
@ConfigurationProperties(Names.PREFIX)
public record RetryReactiveProperties(@DefaultValue Map<String, PolicyProperties> policies) {}

/**
 * Named retry policies from Spring Boot's configuration. Each entry under {@code retryreactive.policies} becomes a
 * {@link io.github.retryreactive.RetryPolicy} bean, with the entry's name as its qualifier.
 */
@NullMarked
package io.github.retryreactive.boot;

import org.jspecify.annotations.NullMarked;

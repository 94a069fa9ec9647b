/** A Spring Boot service whose HTTP client has a policy from {@code application.yml}. */
@NullMarked
package io.github.retryreactive.examples.boot;

import org.jspecify.annotations.NullMarked;

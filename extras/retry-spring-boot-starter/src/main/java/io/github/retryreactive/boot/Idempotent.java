package io.github.retryreactive.boot;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Says that a method is safe to repeat, whatever its HTTP method and its policy say. Put it on a method of an {@code
 * HttpExchange} interface whose group has a policy, or on a {@link Retried} method.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Idempotent {}

package io.github.retryreactive.boot;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Retries a bean's method under a configured policy. The method is called when its result is subscribed to, and again
 * for each further attempt. It must return a {@code Mono}, {@code Flux} or {@code Publisher}, or one of RxJava's five
 * types. An unknown policy or another return type stops start-up.
 *
 * <p>The retry runs outside {@code @Transactional}, so each attempt has its own transaction. Like that annotation, this
 * one works through a proxy, and has no effect when a bean calls its own method. Add {@link Idempotent} if the method
 * is safe to repeat even when the outcome of an attempt is unknown.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Reflective
public @interface Retried {

    /** The name of a policy under {@code retryreactive.policies}. */
    String value();
}

package io.github.retryreactive.boot;

import io.github.retryreactive.RetryPolicy;

/**
 * A bean that adds to configured policies what properties cannot say, such as a predicate, a listener or a budget that
 * several policies share. Customizers run in {@code @Order}, after the properties have been applied.
 *
 * <p>Every {@link io.github.retryreactive.FailureClassifier} bean is added to every policy. To give a classifier to one policy
 * only, add it here and do not make it a bean.
 */
@FunctionalInterface
public interface RetryPolicyCustomizer {

    /** Is called once for each configured policy, before it is built. */
    void customize(String name, RetryPolicy.Builder policy);
}

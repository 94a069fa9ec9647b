package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** The classifiers that every policy has. They go by class name, so the core depends on none of their libraries. */
public final class Classifiers {
    private static final List<FailureClassifier> BUILT_IN = Collections.unmodifiableList(
            Arrays.asList(new SqlClassifier(), new LettuceClassifier(), new GrpcClassifier()));

    private Classifiers() {}

    public static List<FailureClassifier> builtIn() {
        return BUILT_IN;
    }
}

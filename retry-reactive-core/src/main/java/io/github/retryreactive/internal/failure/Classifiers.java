package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.FailureClassifier.Verdict;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Asks the user's classifiers about an error, and then those that every policy has. */
public final class Classifiers {
    private static final List<FailureClassifier> BUILT_IN =
            Arrays.asList(new SqlClassifier(), new LettuceClassifier(), new GrpcClassifier());

    private Classifiers() {}

    /**
     * Returns the first verdict on the links of a cause chain, outermost first.
     *
     * @param isHttp whether an HTTP exchange failed. A database's error inside it, say from the request's body, does not
     *     show what became of the request, so the built-in classifiers are not asked
     */
    public static @Nullable Verdict verdictOn(List<Throwable> chain, List<FailureClassifier> users, boolean isHttp) {
        Verdict verdict = users.isEmpty() ? null : first(users, chain);
        return verdict != null || isHttp ? verdict : first(BUILT_IN, chain);
    }

    private static @Nullable Verdict first(List<FailureClassifier> classifiers, List<Throwable> chain) {
        for (Throwable link : chain) {
            for (int i = 0; i < classifiers.size(); i++) {
                Optional<Verdict> verdict = classifiers.get(i).classify(link);
                if (verdict.isPresent()) {
                    return verdict.get();
                }
            }
        }
        return null;
    }
}

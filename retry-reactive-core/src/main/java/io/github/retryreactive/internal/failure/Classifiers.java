package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.FailureClassifier.Verdict;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What one policy knows about errors: the user's classifiers, and those that every policy has. */
public final class Classifiers {
    private static final List<FailureClassifier> BUILT_IN =
            Arrays.asList(new SqlClassifier(), new LettuceClassifier(), new GrpcClassifier());

    private final List<FailureClassifier> users;
    private final Predicate<Throwable> namedCancellation;

    /**
     * Makes the classifiers of a policy.
     *
     * @param namedCancellation matches the subclasses of {@code CancellationException} that the policy's rules name
     */
    public Classifiers(List<FailureClassifier> users, Predicate<Throwable> namedCancellation) {
        this.users = users;
        this.namedCancellation = namedCancellation;
    }

    ErrorKind kindOf(Throwable error) {
        return ErrorKind.of(error, namedCancellation);
    }

    /**
     * Returns the first verdict on the error or its causes, outermost first.
     *
     * @param isHttp whether an HTTP exchange failed. A database's error inside it, say from the request's body, does not
     *     show what became of the request, so the built-in classifiers are not asked
     */
    @Nullable
    Verdict verdictOn(Throwable error, boolean isHttp) {
        Verdict verdict = first(users, error);
        return verdict != null || isHttp ? verdict : first(BUILT_IN, error);
    }

    private static @Nullable Verdict first(List<FailureClassifier> classifiers, Throwable error) {
        for (Throwable link : Causes.of(error)) {
            for (FailureClassifier classifier : classifiers) {
                Optional<Verdict> verdict = classifier.classify(link);
                if (verdict.isPresent()) {
                    return verdict.get();
                }
            }
        }
        return null;
    }
}

package io.github.retryreactive.conformance.writes;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A random way to stack retries, in terms that fit both libraries: some requests, combined, under up to three operators.
 * It leaves out only the shapes that docs/writes.md lists as beyond a host's reach.
 */
record Pipeline(long seed, List<Step> steps, Join join, List<Operator> operators) {
    /** How the requests are combined. */
    enum Join {
        FLAT_MAP,
        ZIP,
        ZIP_DELAYING_ERRORS
    }

    /** What a user puts between a request and the layer above it. */
    enum Twist {
        NONE,
        /** The error is replaced by an I/O error that does not have it as a cause. */
        MAP_ERROR,
        TIMEOUT,
        THREAD_HOP,
        /** A step that is not a request fails after it. */
        FAIL_AFTER
    }

    /** @param readsResponse whether the caller takes the response itself, as with {@code exchangeToMono} */
    record Step(String path, boolean isPost, boolean readsResponse, Twist twist) {}

    record Operator(Twist twist, boolean isRetryWhen, boolean retriesEverything, boolean timesOut) {
        RetryPolicy policy() {
            RetryPolicy.Builder policy = Pipeline.policy();
            if (retriesEverything) {
                policy.alsoRetry(RetryRule.on(Exception.class));
            }
            return (timesOut ? policy.attemptTimeout(TIMEOUT) : policy).build();
        }
    }

    static final Duration TIMEOUT = Duration.ofMillis(150);
    static final int ATTEMPTS = 3;

    static RetryPolicy.Builder policy() {
        return RetryPolicy.builder().maxAttempts(ATTEMPTS).backoff(Backoff.fixed(Duration.ofMillis(1)));
    }

    /** @param hasContext false for RxJava, where a request that starts after a thread hop is out of a transformer's sight */
    static Pipeline of(long seed, boolean hasContext) {
        SplittableRandom random = new SplittableRandom(seed);
        Join join = pick(random, Join.values());
        int count = 1 + random.nextInt(3);
        List<Step> steps = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Twist twist = pick(random, Twist.values());
            boolean hidesLaterSteps =
                    !hasContext && join == Join.FLAT_MAP && i < count - 1 && twist == Twist.THREAD_HOP;
            steps.add(new Step(
                    "/" + seed + "/" + i + (random.nextInt(5) == 0 ? "dead" : ""),
                    random.nextInt(5) < 2,
                    random.nextInt(3) == 0,
                    hidesLaterSteps ? Twist.NONE : twist));
        }
        // retryWhen knows only what the error tells, so it goes where the error is still that of the layer below.
        Step only = steps.get(0);
        boolean errorTellsAll =
                count == 1 && !only.readsResponse && (only.twist == Twist.NONE || only.twist == Twist.THREAD_HOP);
        List<Operator> operators = new ArrayList<>();
        for (int i = 1 + random.nextInt(3); i > 0; i--) {
            Twist twist = operators.isEmpty() ? Twist.NONE : pick(random, Twist.values());
            boolean retryWhen = errorTellsAll && twist == Twist.NONE && random.nextBoolean();
            operators.add(new Operator(twist, retryWhen, random.nextBoolean(), !retryWhen && random.nextBoolean()));
            errorTellsAll = true;
        }
        return new Pipeline(seed, steps, join, operators);
    }

    /**
     * Returns false if the chain can fail with an error that shows nothing of a request's give-up. That is a sibling's error
     * in a zip, a timeout while a zip holds the error back, or an error that has lost its cause and then waits, for another thread or for its siblings.
     */
    boolean failureShowsGiveUp() {
        boolean delays = steps.size() > 1 && join == Join.ZIP_DELAYING_ERRORS;

        return (steps.size() == 1 || join != Join.ZIP)
                && !(delays && timesOutAboveJoin())
                && steps.stream()
                        .noneMatch(step -> (step.readsResponse && step.twist == Twist.THREAD_HOP)
                                || (delays && (step.readsResponse || step.twist == Twist.MAP_ERROR)));
    }

    boolean hasTimeout() {
        return timesOutAboveJoin() || steps.stream().anyMatch(step -> step.twist == Twist.TIMEOUT);
    }

    private boolean timesOutAboveJoin() {
        return operators.stream().anyMatch(operator -> operator.timesOut || operator.twist == Twist.TIMEOUT);
    }

    private static <T> T pick(SplittableRandom random, T[] choices) {
        return choices[random.nextInt(choices.length)];
    }
}

package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;

/**
 * A random policy, source and subscriber, within what a surface supports. Times are milliseconds.
 *
 * @param requests the subscriber's requests, by time; one at time 0 is made in {@code onSubscribe}
 * @param burst of a budget that earns half a retry a call; 0 for none
 * @param beforeRetry how long the hook takes; 0 for none
 * @param hedgeAfter the delay of a hedge whose share is never used up
 */
record Plan(
        int maxAttempts,
        long base,
        long cap,
        long jitterSeed,
        long maxElapsed,
        long attemptTimeout,
        long totalTimeout,
        long resetAfter,
        AfterItem afterItem,
        int burst,
        boolean wrap,
        long beforeRetry,
        List<String> source,
        Map<Long, Long> requests,
        long cancelAt,
        long hedgeAfter) {

    /** Later than anything that happens, and safe to add to. */
    static final long NEVER = Long.MAX_VALUE / 4;

    /** So wide that two things rarely fall on the same millisecond. */
    private static final int SCALE = 1_000_000;

    static Plan random(long seed, Surface surface) {
        Random random = new Random(new SplittableRandom(seed).nextLong());
        boolean transformer = surface.is(TRANSFORMER);
        long base = random.nextInt(8) == 0 ? 0 : upTo(1, random);
        return new Plan(
                1 + random.nextInt(6),
                base,
                base + upTo(3, random),
                random.nextLong(),
                perhapsUpTo(10, random),
                transformer ? perhapsUpTo(2, random) : NEVER,
                transformer ? perhapsUpTo(10, random) : NEVER,
                perhapsUpTo(2, random),
                transformer ? List.of(AfterItem.values()).get(random.nextInt(3)) : AfterItem.CONTINUE,
                random.nextInt(4),
                random.nextBoolean(),
                random.nextInt(3) == 0 ? upTo(2, random) : 0,
                randomSource(random, surface.is(STREAM)),
                randomRequests(random, surface.is(DEMAND)),
                random.nextInt(3) == 0 ? upTo(6, random) : 1000L * SCALE,
                transformer && random.nextBoolean() ? 1L + random.nextInt(SCALE / 2) : NEVER);
    }

    private static List<String> randomSource(Random random, boolean stream) {
        List<String> lines = new ArrayList<>();
        for (int line = random.nextInt(8); line > 0; line--) {
            StringBuilder words = new StringBuilder(perhapsWait(random));
            for (int item = stream ? random.nextInt(6) - 2 : 0; item > 0; item--) {
                words.append("item").append(line).append(item).append(' ').append(perhapsWait(random));
            }
            int ending = random.nextInt(12);
            lines.add(words.append(ending == 0 ? "" : ending == 1 ? "!bug" : "!io" + line)
                    .toString()
                    .trim());
        }
        lines.add(perhapsWait(random) + "ok .");
        return lines;
    }

    private static Map<Long, Long> randomRequests(Random random, boolean backPressured) {
        Map<Long, Long> requests = new TreeMap<>();
        if (!backPressured || random.nextInt(4) == 0) {
            requests.put(0L, Long.MAX_VALUE);
        }
        for (int count = random.nextInt(8); count > 0; count--) {
            requests.putIfAbsent(random.nextInt(4) == 0 ? 0 : upTo(6, random), 1L + random.nextInt(3));
        }
        return requests;
    }

    private static String perhapsWait(Random random) {
        return random.nextBoolean() ? "" : "+" + upTo(1, random) + " ";
    }

    private static long perhapsUpTo(int units, Random random) {
        return random.nextInt(3) == 0 ? upTo(units, random) : NEVER;
    }

    private static long upTo(int units, Random random) {
        return 1L + random.nextInt(units * SCALE);
    }

    /** Draws of 0, 1/4, 1/2 or 3/4 of a ceiling that is a multiple of four keep every wait whole. */
    DoubleSupplier jitter() {
        Random random = new Random(jitterSeed);
        return () -> random.nextInt(4) / 4.0;
    }

    long ceiling(int retry) {
        return 4 * Math.min(cap, base << retry);
    }

    Setup setup(Rig rig, boolean listens) {
        RetryPolicy.Builder policy = (listens ? rig.policy() : RetryPolicy.builder())
                .maxAttempts(maxAttempts)
                .backoff(Backoff.fullJitter(ofMillis(4 * base), ofMillis(4 * cap)))
                .random(jitter())
                .afterItem(afterItem);
        ifSet(maxElapsed, policy::maxElapsed);
        ifSet(attemptTimeout, policy::attemptTimeout);
        ifSet(totalTimeout, policy::totalTimeout);
        ifSet(resetAfter, policy::resetAfter);
        if (burst > 0) {
            policy.budget(RetryBudget.ratio(0.5, burst));
        }
        ifSet(hedgeAfter, delay -> policy.hedge(Hedge.after(delay, 1)).idempotency(Idempotency.ALWAYS));
        if (wrap) {
            policy.wrapFinalError();
        }
        Setup setup = new Setup(policy.build());
        return beforeRetry == 0 ? setup : setup.beforeRetry(event -> rig.script("+" + beforeRetry + " ."));
    }

    private static void ifSet(long millis, Consumer<Duration> setting) {
        if (millis != NEVER) {
            setting.accept(ofMillis(millis));
        }
    }
}

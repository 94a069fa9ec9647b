package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.Collectors;
import org.reactivestreams.Publisher;

/** The waits that a running call really makes, at the edges of each backoff. */
class BackoffRangeTest {
    private static final double HIGHEST_DRAW = Math.nextDown(1.0);

    @OnSurfaces
    void theCapHoldsFarBeyondTheSixtyFourthRetry(Rig rig) {
        List<Duration> waits = waits(rig, Backoff.exponential(ofSeconds(1), ofSeconds(30)), 1100, () -> 0);

        assertThat(waits.subList(5, 1100)).containsOnly(ofSeconds(30));
        assertThat(rig.lastTimerAt()).isEqualTo((1 + 2 + 4 + 8 + 16 + 1095 * 30) * 1000L);
    }

    @OnSurfaces
    void theLowestAndHighestDrawsStayInRange(Rig rig) {
        for (Duration base : List.of(Duration.ZERO, ofMillis(50))) {
            Duration cap = ofSeconds(1);
            assertFirstWaitWithin(rig, Backoff.fullJitter(base, cap), base, 0, 1);
            assertFirstWaitWithin(rig, Backoff.equalJitter(base, cap), base, 0.5, 1);
            assertFirstWaitWithin(rig, Backoff.decorrelatedJitter(base, cap), base, 1, 3);
            assertFirstWaitWithin(rig, Backoff.proportionalJitter(base, cap, 0.2), base, 0.8, 1.2);
            assertFirstWaitWithin(rig, Backoff.exponential(base, cap), base, 1, 1);
            assertFirstWaitWithin(rig, Backoff.fixed(base), base, 1, 1);
        }
    }

    private static void assertFirstWaitWithin(Rig rig, Backoff backoff, Duration base, double from, double to) {
        long low = Math.round(base.toNanos() * from);
        long high = Math.max(low, Math.round(base.toNanos() * to) - 1);
        assertThat(waits(rig, backoff, 1, () -> 0).get(0).toNanos())
                .as("%s", backoff)
                .isEqualTo(low);
        assertThat(waits(rig, backoff, 1, () -> HIGHEST_DRAW).get(0).toNanos())
                .as("%s", backoff)
                .isBetween(Math.max(low, high - 1), high);
    }

    @OnSurfaces
    void jitterStaysSpreadAtTheCap(Rig rig) {
        Duration cap = ofSeconds(10);

        assertThat(wholeSeconds(waits(rig, Backoff.fullJitter(cap, cap), 10_000, new Random(1)::nextDouble)))
                .containsOnlyKeys(0L, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L)
                .allSatisfy((second, count) -> assertThat(count).isBetween(850L, 1150L));
        assertThat(wholeSeconds(waits(rig, Backoff.equalJitter(cap, cap), 10_000, new Random(2)::nextDouble)))
                .containsOnlyKeys(5L, 6L, 7L, 8L, 9L)
                .allSatisfy((second, count) -> assertThat(count).isBetween(1800L, 2200L));
    }

    @OnSurfaces
    void hintedCallersDoNotWakeTogether(Rig rig) {
        RetryPolicy policy = RetryPolicy.builder()
                .maxAttempts(2)
                .random(new Random(3)::nextDouble)
                .build();
        Script source = rig.script("!503,Retry-After=5");
        Publisher<String> call = rig.surface.retry(source, policy);

        for (int i = 0; i < 1000; i++) {
            rig.subscribe(call, 1);
        }
        rig.runOut();

        List<Long> retries = source.attempts.subList(1000, 2000);
        assertThat(Collections.min(retries)).isBetween(5000L, 5100L);
        assertThat(Collections.max(retries)).isBetween(6000L, 6200L);
        assertThat(retries.stream().collect(Collectors.groupingBy(time -> time / 100, Collectors.counting())))
                .allSatisfy((tenthOfASecond, count) -> assertThat(count).isLessThan(140));
    }

    private static Map<Long, Long> wholeSeconds(List<Duration> waits) {
        return waits.stream().collect(Collectors.groupingBy(Duration::toSeconds, Collectors.counting()));
    }

    private static List<Duration> waits(Rig rig, Backoff backoff, int retries, DoubleSupplier random) {
        List<Duration> waits = new ArrayList<>();
        rig.run(
                rig.script("!io"),
                RetryPolicy.builder()
                        .maxAttempts(retries + 1)
                        .backoff(backoff)
                        .random(random)
                        .listener(event -> waits.add(event.delay())));
        return waits.subList(0, retries);
    }
}

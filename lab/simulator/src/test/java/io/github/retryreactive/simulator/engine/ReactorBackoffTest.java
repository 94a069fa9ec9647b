package io.github.retryreactive.simulator.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.retry.Retry;

class ReactorBackoffTest {
    private static final Duration BASE = Duration.ofMillis(200);
    private static final Duration CAP = Duration.ofSeconds(5);
    private static final int RETRIES = 7;
    private static final int CALLS = 1_000;

    /** Reactor's draws have no seed, so the margins are wide: about ten standard errors for the mean. */
    @ParameterizedTest
    @ValueSource(doubles = {0, 0.5, 1})
    void theModelDrawsFromTheRangesOfTheRealOperator(double jitter) {
        List<List<Long>> real =
                Stream.generate(() -> realAttemptTimes(jitter)).limit(CALLS).toList();
        List<Long> least = modelWaits(jitter, 0);
        List<Long> middle = modelWaits(jitter, 0.5);
        List<Long> most = modelWaits(jitter, Math.nextDown(1.0));

        IntStream.range(0, RETRIES).forEach(retry -> {
            var waits = real.stream()
                    .mapToLong(times -> times.get(retry + 1) - times.get(retry))
                    .summaryStatistics();
            long margin = (most.get(retry) - least.get(retry)) / 10;
            assertThat(waits.getMin()).isBetween(least.get(retry), least.get(retry) + margin);
            assertThat(waits.getMax()).isBetween(most.get(retry) - margin, most.get(retry));
            assertThat(waits.getAverage()).isCloseTo(middle.get(retry), within((double) margin));
        });
    }

    private static List<Long> modelWaits(double jitter, double draw) {
        return new ReactorBackoff(BASE, CAP, jitter)
                .delays(() -> draw)
                .limit(RETRIES)
                .map(Duration::toMillis)
                .toList();
    }

    private static List<Long> realAttemptTimes(double jitter) {
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        List<Long> attempts = new ArrayList<>();
        Mono.error(new IOException())
                .doOnSubscribe(subscription -> attempts.add(time.now(TimeUnit.MILLISECONDS)))
                .retryWhen(Retry.backoff(RETRIES, BASE)
                        .maxBackoff(CAP)
                        .jitter(jitter)
                        .scheduler(time))
                .onErrorComplete()
                .subscribe();
        time.advanceTimeBy(Duration.ofHours(1));
        return attempts;
    }
}

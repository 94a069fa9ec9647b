package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What {@code bulk()} promises a batch. The simulator's gauntlet measures it against rate limits. */
class BulkTest {
    private static final int ITEMS = 300;

    /** Runs a batch whose requests take 50 ms, and fail with the error that the service names, if any. */
    private static final class Batch {
        final BitSet tried = new BitSet();
        int succeeded;
        int lost;
        int requests;
        long lastSuccessAt;
        long endedAt;

        Batch(Rig rig, int open, long seed, IntFunction<@Nullable String> service) {
            this(
                    rig,
                    open,
                    service,
                    RetryPolicy.bulk()
                            .random(new SplittableRandom(seed)::nextDouble)
                            .build());
        }

        /** Takes the layers from the inside out. */
        Batch(Rig rig, int open, IntFunction<@Nullable String> service, RetryPolicy... layers) {
            Flux<String> batch = Flux.range(0, ITEMS)
                    .flatMap(
                            item -> under(layers, rig, request(rig, item, service))
                                    .doOnComplete(() -> {
                                        succeeded++;
                                        lastSuccessAt = rig.now();
                                    })
                                    .doOnError(error -> lost++)
                                    .onErrorComplete(),
                            open)
                    .doOnComplete(() -> endedAt = rig.now());
            rig.subscribe(batch, Long.MAX_VALUE);
            rig.runOut();
        }

        private static Flux<String> under(RetryPolicy[] layers, Rig rig, Publisher<String> request) {
            Publisher<String> call = request;
            for (RetryPolicy layer : layers) {
                call = rig.surface.retry(call, layer);
            }
            return Flux.from(call);
        }

        private Mono<String> request(Rig rig, int item, IntFunction<@Nullable String> service) {
            return Mono.create(sink -> {
                requests++;
                tried.set(item);
                String error = service.apply(item);
                rig.after(50, error == null ? () -> sink.success("done") : () -> sink.error(rig.failures.get(error)));
            });
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MONO_TRANSFORMER   | 1  | io
            MONO_TRANSFORMER   | 4  | io
            MONO_TRANSFORMER   | 64 | io
            SINGLE_TRANSFORMER | 64 | io
            MONO_TRANSFORMER   | 1  | 503,Retry-After=5
            SINGLE_TRANSFORMER | 8  | 503,Retry-After=5
            """)
    void itRidesOutAnOutageOfTenMinutesWithNothingLost(Surface surface, int open, String error) {
        LongStream.range(0, 3).forEach(seed -> {
            try (Rig rig = new Rig(surface)) {
                Batch batch = new Batch(
                        rig, open, seed, item -> rig.now() < ofMinutes(10).toMillis() ? error : null);

                assertThat(batch.succeeded).isEqualTo(ITEMS);
                assertThat(batch.requests).isLessThan(ITEMS + 250);
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"MONO_TRANSFORMER", "SINGLE_TRANSFORMER"})
    void aShortOutageCostsLittleMoreThanItsLength(Surface surface) {
        try (Rig rig = new Rig(surface)) {
            Batch batch = new Batch(rig, 50, 1, item -> rig.now() < 5_000 ? "503" : null);

            assertThat(batch.succeeded).isEqualTo(ITEMS);
            assertThat(ofMillis(batch.endedAt)).isLessThan(ofSeconds(8));
        }
    }

    @ParameterizedTest
    @CsvSource({"MONO_TRANSFORMER, 8, 503", "SINGLE_TRANSFORMER, 64, 503", "MONO_TRANSFORMER, 64, 429"})
    void oneItemThatAlwaysFailsHoldsUpNobody(Surface surface, int open, String error) {
        try (Rig rig = new Rig(surface)) {
            Batch batch = new Batch(rig, open, 1, item -> item == 7 ? error : null);

            assertThat(batch.lost).isOne();
            assertThat(batch.lastSuccessAt).isLessThanOrEqualTo(50L * (ITEMS / (open - 1) + 1));
            assertThat(ofMillis(batch.endedAt)).isLessThan(ofMinutes(3));
        }
    }

    @ParameterizedTest
    @CsvSource({"MONO_TRANSFORMER, 64, 200, 500", "SINGLE_TRANSFORMER, 8, 20, 503", "MONO_TRANSFORMER, 1, 3, io"})
    void aRunOfBadItemsCostsNoGoodItem(Surface surface, int open, int bad, String error) {
        try (Rig rig = new Rig(surface)) {
            Batch batch = new Batch(rig, open, 1, item -> item >= 10 && item < 10 + bad ? error : null);

            assertThat(batch.succeeded).isEqualTo(ITEMS - bad);
            assertThat(batch.tried.cardinality()).isEqualTo(ITEMS);
        }
    }

    @ParameterizedTest
    @CsvSource({"MONO_TRANSFORMER, 1", "MONO_TRANSFORMER, 4", "SINGLE_TRANSFORMER, 64"})
    void badItemsThatAskForAWaitCostLittleMoreThanThoseWaits(Surface surface, int open) {
        try (Rig rig = new Rig(surface)) {
            Batch batch = new Batch(rig, open, 1, item -> item % 20 == 1 ? "429,Retry-After=5" : null);

            assertThat(batch.succeeded).isEqualTo(ITEMS - 15);
            // One at a time, fifteen items of two minutes each take half an hour.
            assertThat(ofMillis(batch.endedAt)).isLessThan(ofMinutes(45));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MONO_TRANSFORMER   | true  | 1
            SINGLE_TRANSFORMER | true  | 20
            MONO_TRANSFORMER   | false | 20
            """)
    void badItemsDoNotStallAPacerBelowTheLayerThatRetries(Surface surface, boolean isShared, int apart) {
        try (Rig rig = new Rig(surface)) {
            Pacer pacer = Pacer.adaptive();
            RetryPolicy once = RetryPolicy.builder()
                    .maxAttempts(1)
                    .pacer(pacer)
                    .random(() -> 0.5)
                    .build();
            RetryPolicy.Builder bulk = RetryPolicy.bulk().random(new SplittableRandom(1)::nextDouble);
            RetryPolicy outer = (isShared ? bulk.pacer(pacer) : bulk.noPacer()).build();

            Batch batch = new Batch(
                    rig, 32, item -> item % apart == 0 && item / apart < 15 ? "429,Retry-After=5" : null, once, outer);

            assertThat(batch.succeeded).isEqualTo(ITEMS - 15);
            assertThat(ofMillis(batch.endedAt)).isLessThan(ofMinutes(45));
        }
    }

    @ParameterizedTest
    @CsvSource({"MONO_TRANSFORMER", "SINGLE_TRANSFORMER"})
    void scatteredBadItemsAreNotTakenForAnOutage(Surface surface) {
        try (Rig rig = new Rig(surface)) {
            Batch batch = new Batch(rig, 16, 1, item -> item % 5 == 1 ? "503" : null);

            assertThat(batch.succeeded).isEqualTo(ITEMS - 60);
            // Sixty items of two minutes each, sixteen at a time.
            assertThat(ofMillis(batch.lastSuccessAt)).isLessThan(ofMinutes(8));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            503               | true
            io                | true
            refused           | false
            503,Retry-After=5 | false
            429               | true
            """)
    void anItemFailsUntriedOnlyIfTheFailureCannotDependOnIt(String error, boolean triesAll) {
        try (Rig rig = new Rig(Surface.MONO_TRANSFORMER)) {
            Batch batch = new Batch(rig, 64, 1, item -> error);

            assertThat(batch.lost).isEqualTo(ITEMS);
            assertThat(batch.tried.cardinality() == ITEMS).isEqualTo(triesAll);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MONO_TRANSFORMER   | 1  | io
            MONO_TRANSFORMER   | 64 | 503
            SINGLE_TRANSFORMER | 64 | io
            MONO_TRANSFORMER   | 64 | 503,Retry-After=5
            MONO_TRANSFORMER   | 8  | 503,Retry-After=60
            """)
    void aDeadServiceEndsTheWholeBatchWithinTwentyMinutes(Surface surface, int open, String error) {
        try (Rig rig = new Rig(surface)) {
            Batch batch = new Batch(rig, open, 1, item -> error);

            assertThat(batch.lost).isEqualTo(ITEMS);
            assertThat(ofMillis(batch.endedAt)).isBetween(ofMinutes(10), ofMinutes(20));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"429,Retry-After=3600", "503,Retry-After=3600", "429"})
    void itWaitsForALimitThatRenewsByTheHour(String error) {
        try (Rig rig = new Rig(Surface.MONO_TRANSFORMER)) {
            Batch batch =
                    new Batch(rig, 64, 1, item -> rig.now() < ofMinutes(60).toMillis() ? error : null);

            assertThat(batch.succeeded).isEqualTo(ITEMS);
        }
    }
}

package io.github.retryreactive.micrometer;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.reactor.ReactorRetry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MockClock;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class TargetMetersTest {
    private static final int METERS_PER_TARGET = 7;
    private static final String LISTED = "retryreactive_targets_listed{targets=\"weather\"}";

    private final MockClock clock = new MockClock();
    private final PrometheusMeterRegistry registry =
            new PrometheusMeterRegistry(PrometheusConfig.DEFAULT, new PrometheusRegistry(), clock);
    private final PrometheusEndpoint endpoint = new PrometheusEndpoint(registry);
    private final VirtualTimeScheduler time = VirtualTimeScheduler.create();
    private final AtomicInteger readings = new AtomicInteger();
    private volatile List<String> pods = List.of("a", "b");
    private final Targets<String> replicas = Targets.spread(() -> {
        readings.incrementAndGet();
        return Objects.requireNonNull(pods, "Discovery is down");
    });

    TargetMetersTest() throws IOException {}

    @AfterEach
    void stop() {
        endpoint.close();
    }

    @Test
    void eachTargetShowsItsStateItsLoadAndItsCounts() throws IOException {
        Targets<String> replicas = Targets.inOrder(List.of("a", "b"));
        RetryMetrics.monitorTargets(registry, "weather", replicas);
        assertThat(endpoint.scrape())
                .hasSize(1 + 2 * METERS_PER_TARGET)
                .containsEntry(LISTED, 2.0)
                .containsEntry(state("a", "healthy"), 1.0)
                .containsEntry(series("failures_total", "a"), 0.0);

        for (int i = 0; i < 5; i++) {
            call(replicas, target -> target.equals("a") ? Mono.error(new ConnectException()) : Mono.just(target));
        }
        Disposable running = call(replicas, target -> Mono.never());

        assertThat(endpoint.scrape())
                .containsEntry(state("a", "healthy"), 0.0)
                .containsEntry(state("a", "sick"), 1.0)
                .containsEntry(series("attempts_total", "a"), 3.0)
                .containsEntry(series("failures_total", "a"), 3.0)
                .containsEntry(state("b", "healthy"), 1.0)
                .containsEntry(series("attempts_total", "b"), 6.0)
                .containsEntry(series("failures_total", "b"), 0.0)
                .containsEntry(series("inflight", "b"), 1.0);
        running.dispose();
        assertThat(endpoint.scrape()).containsEntry(series("inflight", "b"), 0.0);
        assertThat(replicas.current()).hasSize(2); // The meters alone would not keep the targets alive.
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void metersComeAndGoWithTheTargetsAndNoneIsLeftBehind(boolean throughAComposite) throws IOException {
        MeterRegistry outer = throughAComposite ? new CompositeMeterRegistry().add(registry) : registry;
        outer.config().commonTags("zone", "eu");
        pods = List.of();
        RetryMetrics.monitorTargets(outer, "weather", replicas);

        for (int pod = 0; pod < 30; pod++) {
            pods = pod % 10 == 9 ? List.of() : List.of("pod-" + pod, "pod-" + (pod + 1));

            Map<String, Double> scrape = secondScrape();
            assertThat(scrape).hasSize(1 + pods.size() * METERS_PER_TARGET);
            assertThat(pods).allMatch(name -> scrape.toString().contains('"' + name + '"'));
        }
        assertThat(outer.getMeters()).hasSize(1);
        assertThat(registry.getMeters()).hasSize(1);
    }

    @Test
    void aCounterDoesNotFallWhenItsTargetLeavesAndReturnsBetweenScrapes() throws IOException {
        pods = List.of("a");
        RetryMetrics.monitorTargets(registry, "weather", replicas);
        call(replicas, Mono::just);
        assertThat(endpoint.scrape()).containsEntry(series("attempts_total", "a"), 1.0);

        pods = List.of("b");
        call(replicas, Mono::just);
        pods = List.of("a");
        assertThat(endpoint.scrape()).containsEntry(series("attempts_total", "a"), 1.0);

        call(replicas, Mono::just);
        assertThat(endpoint.scrape()).containsEntry(series("attempts_total", "a"), 2.0);
    }

    @Test
    void targetsWithOneNameAreAddedUp() throws IOException {
        Targets<String> alike = replicas.named(pod -> "eu");
        RetryMetrics.monitorTargets(registry, "weather", alike);
        IntStream.range(0, 20).forEach(call -> call(alike, Mono::just));

        assertThat(endpoint.scrape())
                .containsEntry(state("eu", "healthy"), 2.0)
                .containsEntry(series("attempts_total", "eu"), 20.0);
        assertThat(alike.current()).hasSize(2);
    }

    @Test
    void aSupplierThatFailsLeavesTheLastValues() throws IOException {
        RetryMetrics.monitorTargets(registry, "weather", replicas);
        Map<String, Double> before = endpoint.scrape();
        pods = null;

        assertThat(secondScrape()).isEqualTo(before);
    }

    @Test
    void theListIsFollowedEvenIfAFilterDeniesItsGauge() throws IOException {
        registry.config().meterFilter(MeterFilter.denyNameStartsWith("retryreactive.targets"));
        RetryMetrics.monitorTargets(registry, "weather", replicas);
        System.gc();
        pods = List.of("c");

        assertThat(secondScrape()).hasSize(METERS_PER_TARGET).containsEntry(state("c", "healthy"), 1.0);
    }

    @Test
    void aLongListIsReadOnceForAWholeScrape() throws IOException {
        pods = IntStream.range(0, 300).mapToObj(pod -> "pod-" + pod).toList();
        RetryMetrics.monitorTargets(registry, "weather", replicas);
        clock.add(ofSeconds(15));
        readings.set(0);

        assertThat(endpoint.scrape()).hasSize(1 + 300 * METERS_PER_TARGET);
        assertThat(readings).hasValue(1);
    }

    @Test
    void scrapesMayOverlapWhileTheListChanges() throws IOException {
        RetryMetrics.monitorTargets(registry, "weather", replicas);
        Runnable scrapes = () -> IntStream.range(0, 200).forEach(pod -> {
            pods = List.of("pod-" + pod);
            registry.scrape();
        });

        CompletableFuture<Void> other = CompletableFuture.runAsync(scrapes);
        scrapes.run();
        other.join();

        assertThat(secondScrape()).hasSize(1 + METERS_PER_TARGET);
    }

    @Test
    void listsKeepApartAndTakeMoreTags() throws IOException {
        RetryMetrics.monitorTargets(registry, "weather", replicas, Tags.of("team", "red"));
        RetryMetrics.monitorTargets(registry, "maps", replicas, Tags.of("team", "blue"));

        assertThat(endpoint.scrape())
                .hasSize(2 * (1 + 2 * METERS_PER_TARGET))
                .containsKey("retryreactive_target_inflight{target=\"a\",targets=\"maps\",team=\"blue\"}");
    }

    private Map<String, Double> secondScrape() throws IOException {
        endpoint.scrape();
        return endpoint.scrape();
    }

    private Disposable call(Targets<String> targets, Function<String, Mono<String>> attempt) {
        return ReactorRetry.of(RetryPolicy.builder().build())
                .scheduler(time)
                .across(targets, attempt)
                .subscribe();
    }

    private static String series(String name, String target) {
        return "retryreactive_target_" + name + "{target=\"" + target + "\",targets=\"weather\"}";
    }

    private static String state(String target, String state) {
        return "retryreactive_target_state{state=\"" + state + "\",target=\"" + target + "\",targets=\"weather\"}";
    }
}

package io.github.retryreactive.micrometer;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

class RetryMetricsTest {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final VirtualTimeScheduler time = VirtualTimeScheduler.create();
    private PrometheusEndpoint endpoint;

    @BeforeEach
    void serve() throws IOException {
        endpoint = new PrometheusEndpoint(registry);
    }

    @AfterEach
    void stop() {
        endpoint.close();
    }

    @Test
    void callsAreCountedByOutcomeAndReasonWithTheirAttemptsAndWaits() throws IOException {
        RetryPolicy policy = monitor(forecast());
        call(policy, failing(0));
        call(policy, failing(1));
        call(policy, failing(9));
        call(policy, Mono.error(new IllegalStateException()));
        Mono.never()
                .transform(ReactorRetry.transformer(policy, time))
                .subscribe()
                .dispose();

        assertThat(endpoint.scrape())
                .containsEntry(calls("success", "none"), 2.0)
                .containsEntry(calls("stopped", "attempts_exhausted"), 1.0)
                .containsEntry(calls("stopped", "not_retryable"), 1.0)
                .containsEntry(calls("cancelled", "none"), 1.0)
                .containsEntry(series("retries_total"), 3.0)
                .containsEntry(series("waits_seconds_count"), 3.0)
                .containsEntry(series("waits_seconds_sum"), 4.0)
                .containsEntry(series("waits_seconds_max"), 2.0)
                .containsEntry(series("call_attempts_count"), 5.0)
                .containsEntry(series("call_attempts_sum"), 8.0)
                .containsEntry("retryreactive_call_attempts_bucket{policy=\"forecast\",le=\"1.0\"}", 3.0)
                .containsEntry("retryreactive_call_attempts_bucket{policy=\"forecast\",le=\"2.0\"}", 4.0);
    }

    @Test
    void retryWhenReportsRetriesAndStopsButNoSuccesses() throws IOException {
        RetryPolicy policy = monitor(forecast());
        failing(1).retryWhen(ReactorRetry.spec(policy, time)).subscribe();
        failing(9).retryWhen(ReactorRetry.spec(policy, time)).onErrorComplete().subscribe();
        time.advanceTimeBy(ofSeconds(3));

        assertThat(endpoint.scrape())
                .containsEntry(series("retries_total"), 3.0)
                .containsEntry(calls("stopped", "attempts_exhausted"), 1.0)
                .containsEntry(calls("success", "none"), 0.0)
                .containsEntry(calls("cancelled", "none"), 0.0)
                .containsEntry(series("call_attempts_count"), 1.0);
    }

    @Test
    void disabledRetriesShowInAGaugeAndInTheStops() throws IOException {
        RetryPolicy policy = monitor(forecast());
        policy.disableRetries();
        call(policy, failing(1));

        assertThat(endpoint.scrape())
                .containsEntry(series("retries_disabled"), 1.0)
                .containsEntry(calls("stopped", "retries_disabled"), 1.0);
    }

    @Test
    void aRefreshThatCallsShareIsCountedOnce() throws IOException {
        ReactorRetry retry = ReactorRetry.of(monitor(forecast()))
                .scheduler(time)
                .refreshOn(RetryRule.on(IOException.class), Mono.delay(ofSeconds(1), time));
        Flux.range(0, 5)
                .flatMap(call -> failing(1).transform(retry.transformer()))
                .subscribe();
        time.advanceTimeBy(ofSeconds(1));

        assertThat(endpoint.scrape())
                .containsEntry(series("refreshes_total"), 1.0)
                .containsEntry(calls("success", "none"), 5.0);
    }

    @Test
    void everySeriesStartsAtZeroAndNoCallAddsOne() throws IOException {
        RetryPolicy policy = monitor(forecast());
        Map<String, Double> before = endpoint.scrape();
        for (int host = 0; host < 100; host++) {
            call(policy.toBuilder().name("host-" + host).build(), Mono.error(new IOException("host-" + host)));
        }

        assertThat(before.values()).containsOnly(0.0);
        assertThat(endpoint.scrape())
                .containsOnlyKeys(before.keySet())
                .containsEntry(calls("stopped", "attempts_exhausted"), 100.0);
    }

    @Test
    void aWaitInLineIsMeasuredAndIsNeitherARetryNorACall() throws IOException {
        RetryPolicy policy = monitor(
                forecast().pacer(Pacer.builder().maxConcurrency(1).maxWaiting(2).build()));
        for (int call = 0; call < 4; call++) {
            Mono.delay(ofSeconds(1), time)
                    .transform(ReactorRetry.transformer(policy, time))
                    .onErrorComplete()
                    .subscribe();
        }
        assertThat(endpoint.scrape())
                .containsEntry(series("pacer_waiting"), 2.0)
                .containsEntry(series("pacer_pace"), Double.NaN)
                .containsEntry(series("pacer_concurrency"), Double.NaN)
                .containsEntry(pacerState("healthy"), 1.0)
                .containsEntry(calls("stopped", "line_full"), 1.0);

        time.advanceTimeBy(ofSeconds(3));
        assertThat(endpoint.scrape())
                .containsEntry(series("pacer_waiting"), 0.0)
                .containsEntry(series("pacer_waits_seconds_count"), 2.0)
                .containsEntry(series("pacer_waits_seconds_sum"), 3.0)
                .containsEntry(calls("success", "none"), 3.0)
                .containsEntry(series("call_attempts_count"), 4.0)
                .containsEntry(series("call_attempts_sum"), 3.0)
                .containsEntry(series("retries_total"), 0.0)
                .containsEntry(series("waits_seconds_count"), 0.0);
    }

    @Test
    void theCostOfEveryAttemptIsCountedWhenItsCallEnds() throws IOException {
        RetryPolicy policy = monitor(forecast());
        ReactorRetry retry = ReactorRetry.of(policy).scheduler(time);
        call(policy, failing(1));
        failing(1).transform(retry.cost(100).transformer()).subscribe();
        failing(9).transform(retry.cost(10).transformer()).onErrorComplete().subscribe();
        assertThat(endpoint.scrape()).containsEntry(series("cost_total"), 0.0);

        Mono.never().transform(retry.cost(1).transformer()).subscribe().dispose();
        time.advanceTimeBy(ofSeconds(3));
        assertThat(endpoint.scrape()).containsEntry(series("cost_total"), 231.0);
    }

    @Test
    void aShareReportsItsOwnWaitingCallsAndTheWholePacerReportsAll() throws IOException {
        Pacer pacer = Pacer.builder().maxConcurrency(4).build();
        RetryPolicy whole = monitor(forecast().pacer(pacer));
        RetryPolicy batch = monitor(forecast().name("batch").pacer(pacer.upTo(0.5)));
        for (int call = 0; call < 5; call++) {
            call(batch, Mono.never());
        }
        for (int call = 0; call < 3; call++) {
            call(whole, Mono.never());
        }

        assertThat(endpoint.scrape())
                .containsEntry("retryreactive_pacer_waiting{policy=\"batch\"}", 3.0)
                .containsEntry(series("pacer_waiting"), 4.0);
    }

    @Test
    void policiesOnOnePacerAllReportWhatItHasLearned() throws IOException {
        Pacer pacer = Pacer.adaptive();
        RetryPolicy batch = monitor(RetryPolicy.bulk().name("batch").pacer(pacer.upTo(0.5)));
        monitor(forecast().pacer(pacer));
        call(batch, askedToWaitAMinute());

        assertThat(endpoint.scrape())
                .containsEntry("retryreactive_pacer_state{policy=\"batch\",state=\"paused\"}", 1.0)
                .containsEntry(pacerState("paused"), 1.0)
                .containsEntry(series("pacer_pace"), 0.0);
    }

    @Test
    void policiesForKeysAreCountedTogetherAndNoKeyReachesAMeter() throws IOException {
        Pacer pacer = Pacer.adaptive();
        RetryPolicy monitored = monitor(forecast().pacer(pacer));
        Map<String, Double> before = endpoint.scrape();
        WebClient client = WebClient.builder()
                .exchangeFunction(request ->
                        Mono.just(ClientResponse.create(HttpStatus.OK).build()))
                .filter(WebClientRetry.of(monitored)
                        .policyPerKey(
                                request -> request.headers().getFirst("Api-Key"),
                                key -> monitored.toBuilder()
                                        .name(key)
                                        .pacer(pacer.upTo(0.5))
                                        .build())
                        .filter())
                .build();
        for (int key = 0; key < 10; key++) {
            client.get()
                    .uri("http://127.0.0.1/")
                    .header("Api-Key", "secret-" + key)
                    .attributes(WebClientRetry.cost(7))
                    .retrieve()
                    .toBodilessEntity()
                    .block();
        }

        assertThat(endpoint.scrape())
                .containsOnlyKeys(before.keySet())
                .containsEntry(calls("success", "none"), 10.0)
                .containsEntry(series("cost_total"), 70.0);
    }

    @Test
    void hedgesAreCountedApartFromRetries() throws IOException {
        RetryPolicy policy = monitor(forecast().idempotency(Idempotency.ALWAYS).hedge(Hedge.after(ofSeconds(1))));
        AtomicInteger attempts = new AtomicInteger();
        call(policy, Mono.defer(() -> attempts.incrementAndGet() == 1 ? Mono.never() : Mono.just(1)));
        call(policy, Mono.delay(ofSeconds(2), time));

        assertThat(endpoint.scrape())
                .containsEntry(series("hedges_total"), 2.0)
                .containsEntry(series("hedges_won_total"), 1.0)
                .containsEntry(series("hedge_delay_seconds"), 1.0)
                .containsEntry(calls("success", "none"), 2.0)
                .containsEntry(calls("cancelled", "none"), 0.0)
                .containsEntry(series("call_attempts_sum"), 4.0)
                .containsEntry(series("retries_total"), 0.0)
                .containsEntry(series("waits_seconds_count"), 0.0);
    }

    @Test
    void aPausedPacerHasAPaceOfZero() throws IOException {
        RetryPolicy policy = monitor(RetryPolicy.bulk().name("forecast"));
        call(policy, askedToWaitAMinute());

        assertThat(endpoint.scrape())
                .containsEntry(pacerState("paused"), 1.0)
                .containsEntry(pacerState("healthy"), 0.0)
                .containsEntry(series("pacer_pace"), 0.0);
    }

    @Test
    void aPacerShowsTheConcurrencyThatItHasLearned() throws IOException {
        RetryPolicy policy = monitor(forecast().maxAttempts(1).pacer(Pacer.adaptive()));
        for (int call = 0; call < 8; call++) {
            call(policy, Mono.never().timeout(ofSeconds(1), time));
        }
        call(policy, Mono.just(1));

        assertThat(endpoint.scrape()).containsEntry(series("pacer_concurrency"), 4.0);
    }

    private static String pacerState(String state) {
        return "retryreactive_pacer_state{policy=\"forecast\",state=\"" + state + "\"}";
    }

    @Test
    void theBalanceFallsAsTheBudgetIsSpent() throws IOException {
        RetryPolicy policy = monitor(forecast().budget(RetryBudget.ratio(0, 3)));
        call(policy, failing(9));
        assertThat(endpoint.scrape()).containsEntry(series("budget_balance"), 1.0);

        call(policy, failing(9));
        assertThat(endpoint.scrape())
                .containsEntry(series("budget_balance"), 0.0)
                .containsEntry(calls("stopped", "budget_exhausted"), 1.0);
    }

    @Test
    void metersAndTracesDoNotSilenceTheWarningAboutARefusal() {
        RetryPolicy policy = monitor(forecast()
                .budget(RetryBudget.ratio(0, 1))
                .listener(RetryTracing.listener(ObservationRegistry.create())));
        List<String> warnings = new ArrayList<>();
        Logger log = Logger.getLogger("io.github.retryreactive");
        log.setFilter(line -> !warnings.add(line.getMessage()));
        try {
            call(policy, failing(9));
        } finally {
            log.setFilter(null);
        }

        assertThat(warnings).singleElement().asString().contains("[forecast]", "budget");
    }

    @Test
    void exactlyOneStateOfABreakerIsOne() throws IOException {
        RetryPolicy policy = monitor(forecast()
                .gate(CircuitBreakerGate.builder()
                        .windowSize(1)
                        .openTime(Backoff.fixed(ofMinutes(1)))
                        .build()));
        assertBreakerIs("closed");

        call(policy, failing(9));
        call(policy, failing(0));
        assertBreakerIs("open");
        assertThat(endpoint.scrape())
                .containsEntry(calls("stopped", "rejected"), 2.0)
                .containsEntry(series("call_attempts_sum"), 1.0);

        time.advanceTimeBy(ofMinutes(1));
        call(policy, Mono.delay(ofSeconds(4), time));
        assertBreakerIs("half_open");

        time.advanceTimeBy(ofSeconds(1));
        assertBreakerIs("recovering");
    }

    @Test
    void aThrottleReportsItsRefusalProbability() throws IOException {
        RetryPolicy policy = monitor(forecast().gate(Gate.adaptiveThrottle()));
        assertThat(endpoint.scrape()).containsEntry(series("gate_refusal_probability"), 0.0);

        for (int i = 0; i < 20; i++) {
            failing(9)
                    .transform(ReactorRetry.transformer(policy, time))
                    .onErrorComplete()
                    .subscribe();
        }
        assertThat(endpoint.scrape()).containsEntry(series("gate_refusal_probability"), 0.9);
    }

    @Test
    void aBudgetAndAGateThatTellNothingGetNoGauge() throws IOException {
        monitor(forecast().budget(call -> true).gate(call -> Optional.empty()));

        assertThat(endpoint.scrape().keySet())
                .contains(series("retries_total"))
                .noneMatch(series -> series.contains("_budget_") || series.contains("_gate_"));
    }

    @Test
    void policiesAreKeptApartByNameAndCarryExtraTags() throws IOException {
        Tags tags = Tags.of("team", "weather");
        RetryMetrics.monitor(registry, forecast().build(), tags);
        call(RetryMetrics.monitor(registry, forecast().name("a \"b\"\nc").build(), tags), failing(1));

        assertThat(endpoint.scrape())
                .containsEntry("retryreactive_retries_total{policy=\"forecast\",team=\"weather\"}", 0.0)
                .containsEntry("retryreactive_retries_total{policy=\"a \\\"b\\\"\\nc\",team=\"weather\"}", 1.0);
    }

    @Test
    void theManualQueriesOnlySeriesThatAreScraped() throws IOException {
        RetryPolicy policy = RetryMetrics.monitor(
                registry, RetryPolicy.interactive().name("forecast").build());

        RetryPolicy breaker = monitor(forecast().name("breaker").gate(Gate.circuitBreaker()));
        RetryPolicy throttle = monitor(forecast().name("throttle").gate(Gate.adaptiveThrottle()));
        List.of(policy, breaker, throttle).forEach(each -> call(each, failing(0)));
        List<String> scraped = endpoint.scrape().keySet().stream()
                .map(series -> series.substring(0, series.indexOf('{')))
                .toList();
        List<String> documented = Pattern.compile("retryreactive_\\w+")
                .matcher(Files.readString(Path.of("../../docs/observability.md")))
                .results()
                .map(MatchResult::group)
                .toList();

        assertThat(documented).contains("retryreactive_retries_total").isSubsetOf(scraped);
    }

    @Test
    void listenersKeepHearingAMonitoredPolicy() {
        List<RetryEvent> starved = new ArrayList<>();
        RetryPolicy policy = RetryPolicy.interactive()
                .name("forecast")
                .listener(RetryListener.logging())
                .listener(event -> {
                    if (event.stopReason().equals(Optional.of(StopReason.BUDGET_EXHAUSTED))) {
                        starved.add(event);
                    }
                })
                .build();

        call(monitor(policy.toBuilder().budget(call -> false)), failing(1));

        assertThat(starved).extracting(RetryEvent::attempt).containsExactly(1);
    }

    private void assertBreakerIs(String current) throws IOException {
        Map<String, Double> scrape = endpoint.scrape();
        for (String state : List.of("closed", "open", "half_open", "recovering")) {
            assertThat(scrape)
                    .containsEntry(
                            "retryreactive_gate_state{policy=\"forecast\",state=\"" + state + "\"}",
                            state.equals(current) ? 1.0 : 0.0);
        }
    }

    private static RetryPolicy.Builder forecast() {
        return RetryPolicy.builder()
                .name("forecast")
                .maxAttempts(3)
                .backoff(Backoff.exponential(ofSeconds(1), ofSeconds(2)));
    }

    private RetryPolicy monitor(RetryPolicy.Builder policy) {
        return RetryMetrics.monitor(registry, policy.build());
    }

    private <T> void call(RetryPolicy policy, Mono<T> source) {
        source.transform(ReactorRetry.transformer(policy, time))
                .onErrorComplete()
                .subscribe();
        time.advanceTimeBy(ofSeconds(3));
    }

    private static Mono<String> failing(int times) {
        AtomicInteger attempts = new AtomicInteger();
        return Mono.defer(() -> attempts.incrementAndGet() > times ? Mono.just("ok") : Mono.error(new IOException()));
    }

    private static Mono<String> askedToWaitAMinute() {
        HttpHeaders headers = new HttpHeaders();
        headers.set("Retry-After", "60");
        return Mono.error(new WebClientResponseException(429, "", headers, null, null));
    }

    private static String series(String name) {
        return "retryreactive_" + name + "{policy=\"forecast\"}";
    }

    private static String calls(String outcome, String reason) {
        return "retryreactive_calls_total{outcome=\"" + outcome + "\",policy=\"forecast\",reason=\"" + reason + "\"}";
    }
}

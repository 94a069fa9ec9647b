package io.github.retryreactive.reactor.server;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.client.Propagation;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.internal.Scopes;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;
import reactor.util.context.Context;

/** What a caller's deadline and retry mark do to the calls made for it, on virtual time. */
class CallersLimitsTest {
    enum Surface {
        TRANSFORMER,
        FILTER,
        SPEC
    }

    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();
    private final List<Long> starts = new ArrayList<>();
    private final List<HttpHeaders> sent = new ArrayList<>();
    private final List<StopReason> stops = new ArrayList<>();
    private final List<Throwable> errors = new ArrayList<>();
    private final CircuitBreakerGate breaker =
            CircuitBreakerGate.builder().windowSize(4).build();
    private Mono<ClientResponse> service = Mono.error(() -> new IOException("down"));
    private long endedAt = -1;

    private RetryPolicy.Builder policy() {
        return RetryPolicy.builder()
                .maxAttempts(4)
                .backoff(Backoff.fixed(ofMillis(100)))
                .noBudget()
                .listener(event -> event.stopReason().ifPresent(stops::add));
    }

    private Mono<?> call(Surface surface, RetryPolicy.Builder policy) {
        Mono<ClientResponse> counted = Mono.defer(() -> {
            starts.add(clock.now(MILLISECONDS));
            return service;
        });
        return switch (surface) {
            case TRANSFORMER -> counted.transform(ReactorRetry.transformer(policy.build(), clock));
            case SPEC -> counted.retryWhen(ReactorRetry.spec(policy.build(), clock));
            case FILTER ->
                WebClient.builder()
                        .exchangeFunction(request -> {
                            sent.add(request.headers());
                            return counted;
                        })
                        .filter(WebClientRetry.of(policy.build())
                                .scheduler(clock)
                                .propagate()
                                .filter())
                        .build()
                        .get()
                        .uri("http://localhost/")
                        .retrieve()
                        .toBodilessEntity();
        };
    }

    private Function<Context, Context> deadline(long millis) {
        return ReactorRetry.deadline(ofMillis(millis), clock);
    }

    private Context marked(Context context) {
        return Scopes.open(context, clock, Nanos.UNLIMITED, true);
    }

    private void run(Mono<?> call, int times) {
        for (int run = 0; run < times; run++) {
            call.doOnTerminate(() -> endedAt = clock.now(MILLISECONDS)).subscribe(value -> {}, errors::add);
            clock.advanceTimeBy(ofSeconds(5));
        }
    }

    private List<String> sent(String name) {
        return sent.stream()
                .map(headers -> Optional.ofNullable(headers.getFirst(name)).orElse("none"))
                .toList();
    }

    private static Mono<ClientResponse> outOfTime() {
        return Mono.fromSupplier(() -> ClientResponse.create(HttpStatus.INTERNAL_SERVER_ERROR)
                .header("x-retry-time-left-ms", "0")
                .build());
    }

    @ParameterizedTest
    @EnumSource
    void noAttemptStartsAfterTheDeadline(Surface surface) {
        run(call(surface, policy()).contextWrite(deadline(250)), 1);

        assertThat(starts).containsExactly(0L, 100L, 200L);
        assertThat(stops).containsExactly(StopReason.TIME_EXHAUSTED);
        assertThat(endedAt).isEqualTo(200);
    }

    @ParameterizedTest
    @EnumSource
    void withNoTimeLeftNoCallIsMade(Surface surface) {
        run(call(surface, policy()).contextWrite(deadline(0)), 1);

        assertThat(starts).isEmpty();
        assertThat(errors).singleElement().isInstanceOf(TimeoutException.class);
    }

    @ParameterizedTest
    @EnumSource(names = {"TRANSFORMER", "FILTER"})
    void theDeadlineCancelsARunningAttempt(Surface surface) {
        List<Long> cancels = new ArrayList<>();
        service = Mono.<ClientResponse>never().doOnCancel(() -> cancels.add(clock.now(MILLISECONDS)));

        run(call(surface, policy().attemptTimeout(ofMillis(100))).contextWrite(deadline(250)), 1);

        assertThat(cancels).containsExactly(100L, 250L);
        assertThat(errors.get(0)).isInstanceOf(TimeoutException.class).hasMessageContaining("caller's deadline");
    }

    @Test
    void aSpecLetsARunningAttemptEndButDoesNotRetryIt() {
        service = Mono.delay(ofMillis(400), clock).then(service);

        run(call(Surface.SPEC, policy()).contextWrite(deadline(250)), 1);

        assertThat(starts).containsExactly(0L);
        assertThat(endedAt).isEqualTo(400);
    }

    @ParameterizedTest
    @CsvSource({"250, 900, 900", "900, 250, 900", "900, 900, 250"})
    void theNearestLimitWins(long total, long inner, long outer) {
        service = Mono.never();

        run(
                call(Surface.TRANSFORMER, policy().totalTimeout(ofMillis(total)))
                        .contextWrite(deadline(inner))
                        .contextWrite(deadline(outer)),
                1);

        assertThat(endedAt).isEqualTo(250);
    }

    @Test
    void anAttemptThatIsRunningWhenTheResponseBeginsKeepsTheDeadlineThatItSent() {
        service = Mono.never();
        Context request = deadline(250).apply(Context.empty());
        Mono<?> call = call(Surface.FILTER, policy().gate(breaker).attemptTimeout(ofSeconds(1)));
        for (int run = 0; run < 4; run++) {
            call.contextWrite(request).subscribe(value -> {}, errors::add);
        }

        Propagation.answer(Scopes.in(request).caller(), 200, (name, value) -> {});
        clock.advanceTimeBy(ofMillis(250));

        assertThat(errors).hasSize(4).allSatisfy(error -> assertThat(error).hasMessageContaining("caller's deadline"));
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
    }

    @Test
    void callsInTurnShareOneDeadline() {
        service = Mono.never();
        Mono<?> call = call(Surface.TRANSFORMER, policy());

        run(
                Mono.delay(ofMillis(200), clock)
                        .then(call)
                        .onErrorComplete()
                        .then(call)
                        .contextWrite(deadline(250)),
                1);

        assertThat(starts).containsExactly(200L);
        assertThat(endedAt).isEqualTo(250);
    }

    @ParameterizedTest
    @EnumSource
    void nobodyRetriesForARequestThatIsARetry(Surface surface) {
        run(call(surface, policy()).contextWrite(this::marked), 1);

        assertThat(starts).hasSize(1);
        assertThat(stops).containsExactly(StopReason.CALLER_IS_RETRYING);
    }

    @Test
    void aHedgeIsMarkedAndARequestThatIsARetryIsNotHedged() {
        service = Mono.never();
        Mono<?> call = call(Surface.FILTER, policy().hedge(Hedge.after(ofMillis(50), 1)));

        run(call.contextWrite(deadline(80)), 1);
        run(call.contextWrite(deadline(90)).contextWrite(this::marked), 1);

        assertThat(sent("x-retry-time-left-ms")).containsExactly("80", "30", "90");
        assertThat(sent("x-is-retry")).containsExactly("none", "true", "true");
    }

    @Test
    void eachRequestCarriesWhatIsLeftOfItsAttemptAndItsCall() {
        run(call(Surface.FILTER, policy().attemptTimeout(ofMillis(200)).totalTimeout(ofMillis(350))), 1);

        assertThat(sent("x-retry-time-left-ms")).containsExactly("200", "200", "150", "50");
        assertThat(sent("x-is-retry")).containsExactly("none", "true", "true", "true");
    }

    @Test
    void maxElapsedIsNoDeadlineToPassOn() {
        run(call(Surface.FILTER, policy().maxElapsed(ofMillis(50))), 1);

        assertThat(sent("x-retry-time-left-ms")).containsExactly("none");
    }

    @ParameterizedTest
    @ValueSource(strings = {"hangs", "fails at the deadline", "says that the time is too short"})
    void aShortDeadlineChangesNothingThatOtherCallersShare(String behaviour) {
        service = switch (behaviour) {
            case "hangs" -> Mono.never();
            case "fails at the deadline" -> Mono.delay(ofMillis(9), clock).then(service);
            default -> outOfTime();
        };
        RetryBudget budget = RetryBudget.tokenBucket(10, 0.1);
        Pacer pacer = Pacer.adaptive();
        Hedge hedge = Hedge.adaptive();
        String before = pacer.status().toString();
        RetryPolicy.Builder guarded = policy().gate(breaker).budget(budget).hedge(hedge);

        run(call(Surface.FILTER, guarded).contextWrite(deadline(10)), 40);
        run(call(Surface.FILTER, policy().pacer(pacer)).contextWrite(deadline(10)), 40);

        assertThat(starts).hasSize(80);
        assertThat(stops).containsOnly(StopReason.TIME_EXHAUSTED);
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
        assertThat(budget.balance()).isEqualTo(RetryBudget.tokenBucket(10, 0.1).balance());
        assertThat(pacer.status()).hasToString(before);
        assertThat(hedge.delay()).isEmpty();
    }

    @Test
    void aTurnThatComesAfterTheDeadlineDoesNotOpenABreakerAbove() {
        service = Mono.fromSupplier(() -> ClientResponse.create(HttpStatus.OK).build());
        Pacer pacer = Pacer.builder().maxRate(1, Duration.ofHours(1)).build();
        RetryPolicy above =
                policy().gate(breaker).idempotency(Idempotency.ALWAYS).build();
        Mono<Void> call = call(Surface.FILTER, policy().pacer(pacer))
                .then()
                .onErrorMap(error -> new IOException("mapped, without its cause"))
                .transform(ReactorRetry.transformer(above, clock));

        run(call.contextWrite(deadline(500)), 10);

        assertThat(stops).filteredOn(StopReason.TURN_TOO_LATE::equals).hasSize(9);
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aServiceThatMissesThePolicysOwnTimeoutIsRetriedAndCounted(boolean saysSo) {
        service = saysSo ? outOfTime() : Mono.never();

        run(
                call(Surface.FILTER, policy().gate(breaker).attemptTimeout(ofMillis(50)))
                        .contextWrite(deadline(900)),
                1);

        assertThat(starts).hasSizeGreaterThan(1);
        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.OPEN);
    }

    @Test
    void aFailureWellBeforeTheDeadlineStillCounts() {
        run(call(Surface.FILTER, policy().gate(breaker)).contextWrite(deadline(900)), 1);

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.OPEN);
    }
}

package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.Targets;
import io.github.retryreactive.conformance.Client.Kind;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Many calls that meet a 401 share one refresh, and each is then repeated once. */
class RefreshTest {
    static Setup refreshing(RetryPolicy.Builder policy, Publisher<?> refresh) {
        return new Setup(policy.build()).refresh(refresh);
    }

    private static RetryPolicy.Builder reconnecting() {
        return RetryPolicy.reconnecting().backoff(Backoff.fixed(ofSeconds(1)));
    }

    @OnSurfaces
    void fiftyWritesShareOneRefreshAndAreRepeatedWithNoAttemptOrBudgetLeft(Rig rig) {
        Script refresh = rig.script("+500 .");
        RetryBudget empty = call -> false;
        Setup setup = refreshing(rig.policy().maxAttempts(1).budget(empty), refresh);

        List<Probe> calls = IntStream.rangeClosed(1, 50)
                .mapToObj(delay -> rig.start(rig.script("+" + delay + " !POST:401", "ok ."), setup))
                .toList();
        rig.runOut();

        assertThat(refresh.attempts).containsExactly(1L);
        assertThat(calls).allSatisfy(call -> assertThat(call.signals()).isEqualTo(rig.success(501, "ok")));
        assertThat(rig.events).filteredOn(event -> event.contains("REFRESH")).containsExactly("1 REFRESH#1 POST:401");
        assertThat(rig.lastTimerAt()).isLessThanOrEqualTo(501);
    }

    @OnSurfaces
    void anAttemptThatBeganBeforeTheRefreshEndedTakesItsResultAndALaterOneStartsAnother(Rig rig) {
        Script refresh = rig.script("+100 .");
        Setup setup = refreshing(rig.policy(), refresh);

        rig.start(rig.script("!401", "ok ."), setup);
        rig.advance(99);
        Probe before = rig.start(rig.script("+201 !401", "ok ."), setup);
        rig.advance(1);
        Probe after = rig.start(rig.script("+400 !401", "ok ."), setup);
        rig.runOut();

        assertThat(refresh.attempts).containsExactly(0L, 500L);
        assertThat(before.signals()).isEqualTo(rig.success(300, "ok"));
        assertThat(after.signals()).isEqualTo(rig.success(600, "ok"));
    }

    @OnSurfaces
    void aBadResultIsSharedTooAndOnlyALaterCallTriesAgain(Rig rig) {
        Script refresh = rig.script("+100 !io", ".");
        Setup setup = refreshing(rig.policy(), refresh);

        Probe waiting = rig.start(rig.script("!401"), setup);
        Probe slow = rig.start(rig.script("+300 !401"), setup);
        rig.advance(1000);
        Probe later = rig.start(rig.script("!401", "ok ."), setup);
        rig.runOut();

        assertThat(waiting.signals()).containsExactly("100 !CALLBACK_FAILED(1)<401+io");
        assertThat(slow.signals()).containsExactly("300 !CALLBACK_FAILED(1)<401+io");
        assertThat(later.signals()).isEqualTo(rig.success(1000, "ok"));
        assertThat(refresh.attempts).containsExactly(0L, 1000L);
    }

    @OnSurfaces
    void aCallThatIsRefusedAgainEndsWithThatFailure(Rig rig) {
        Script refresh = rig.script(".");
        Script source = rig.script("!401");

        assertThat(rig.run(source, refreshing(rig.policy(), refresh))).containsExactly("0 !401");
        assertThat(source.attempts).hasSize(2);
        assertThat(refresh.attempts).hasSize(1);
    }

    @OnSurfaces
    void theRepeatLeavesTheCallAllItsRetries(Rig rig) {
        Script source = rig.script("!401", "!io");

        rig.run(source, refreshing(rig.policy().maxAttempts(3), rig.script(".")));

        assertThat(source.attempts).containsExactly(0L, 0L, 100L, 200L);
    }

    @OnSurfaces
    void otherFailuresStartNoRefresh(Rig rig) {
        Script refresh = rig.script(".");

        assertThat(rig.run(rig.script("!io", "!403"), refreshing(rig.policy(), refresh)))
                .containsExactly("100 !403");
        assertThat(refresh.attempts).isEmpty();
    }

    @OnSurfaces
    void cancellingTheCallThatStartedTheRefreshLeavesItToTheOthers(Rig rig) {
        Script refresh = rig.script("+100 .");
        Setup setup = refreshing(rig.policy(), refresh);
        Script cancelled = rig.script("!401", "ok .");

        Probe first = rig.start(cancelled, setup);
        Probe second = rig.start(rig.script("!401", "ok ."), setup);
        rig.advance(10);
        first.cancel();
        rig.runOut();

        assertThat(refresh.cancellations).isEmpty();
        assertThat(cancelled.attempts).hasSize(1);
        assertThat(second.signals()).isEqualTo(rig.success(100, "ok"));
    }

    @OnSurfaces
    void aCallStopsWaitingAtItsTimeLimitAndTheRefreshGoesOn(Rig rig) {
        Script refresh = rig.script("+5000 .");

        assertThat(rig.run(rig.script("!401"), refreshing(rig.policy().maxElapsed(ofSeconds(1)), refresh)))
                .containsExactly("1000 !401");
        assertThat(rig.events).last().isEqualTo("1000 STOP#1 401 TIME_EXHAUSTED");
        assertThat(refresh.cancellations).isEmpty();
    }

    @OnSurfaces
    void aRefreshThatHangsIsGivenUpOnAfterAMinute(Rig rig) {
        Script refresh = rig.script("", ".");
        Setup setup = refreshing(rig.policy(), refresh);

        assertThat(rig.run(rig.script("!401"), setup))
                .containsExactly("60000 !CALLBACK_FAILED(1)<401+TimeoutException");
        long later = rig.now();
        assertThat(rig.run(rig.script("!401", "ok ."), setup)).isEqualTo(rig.success(later, "ok"));
    }

    @OnSurfaces
    void aRefreshThatHangsIsReplacedAlthoughNobodyWaitedThatLong(Rig rig) {
        Script refresh = rig.script("", ".");
        Setup setup = refreshing(rig.policy().maxElapsed(ofSeconds(1)), refresh);

        rig.start(rig.script("!401"), setup);
        rig.advance(60_000);

        assertThat(rig.run(rig.script("!401", "ok ."), setup)).isEqualTo(rig.success(60_000, "ok"));
    }

    @ParameterizedTest
    @EnumSource
    void aRefreshThatItselfGetsA401SendsOneRequest(Client client) {
        try (Rig rig = client.rig()) {
            Script tokenServer = rig.script("+10 !401");
            AtomicReference<Setup> setup = new AtomicReference<>();
            setup.set(refreshing(
                    rig.policy(), Flux.defer(() -> client.call(Kind.POST, tokenServer, setup.get(), rig.failures))));

            Probe call = rig.subscribe(client.call(Kind.GET, rig.script("!401"), setup.get(), rig.failures), 1);
            rig.runOut();

            assertThat(tokenServer.attempts).hasSize(1);
            assertThat(call.signals()).containsExactly("10 !CALLBACK_FAILED(1)<401+401");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRequestWithNoRetriesIsNotRepeatedButStillRefreshes(Client client) {
        try (Rig rig = client.rig()) {
            Script refresh = rig.script(".");
            Script network = rig.script("!401", "ok");

            Probe call = rig.subscribe(
                    client.call(Kind.SINGLE_GET, network, refreshing(rig.policy(), refresh), rig.failures), 1);
            rig.runOut();

            assertThat(call.signals()).containsExactly("0 !401");
            assertThat(refresh.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aTransformerRepeatsTheRefusedWriteButNotOneThatCameBeforeIt(Client client) {
        try (Rig rig = client.rig()) {
            Setup plain = new Setup(rig.policy().build());
            Setup outer = refreshing(rig.policy(), rig.script("."));
            Script refused = rig.script("!401", "ok");
            Script done = rig.script("ok");

            rig.run(client.call(Kind.POST, refused, plain, rig.failures), outer);
            rig.run(
                    Flux.from(client.call(Kind.POST, done, plain, rig.failures))
                            .thenMany(client.call(Kind.GET, rig.script("!401"), plain, rig.failures)),
                    outer);

            assertThat(refused.attempts).hasSize(2);
            assertThat(done.attempts).hasSize(1);
            assertThat(rig.events).last().asString().endsWith("NOT_IDEMPOTENT");
        }
    }

    @OnSurfaces(TRANSFORMER)
    void theRefreshCanUseTheOnlySlotAndTheBreakerHearsOfNoFailure(Rig rig) {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().windowSize(1).build();
        RetryPolicy policy = rig.policy()
                .gate(breaker)
                .pacer(Pacer.builder().maxConcurrency(1).build())
                .build();
        Publisher<String> refresh = rig.surface.retry(rig.script("+10 token ."), policy);

        assertThat(rig.run(rig.script("!401", "ok ."), new Setup(policy).refresh(refresh)))
                .isEqualTo(rig.success(10, "ok"));
    }

    @OnSurfaces(TRANSFORMER)
    void aLayerWithOneAttemptStillLeavesRetryingToTheOneAroundIt(Rig rig) {
        Script source = rig.script("!401", "!io", "ok .");
        Publisher<String> inner =
                rig.surface.retry(source, refreshing(rig.policy().maxAttempts(1), rig.script(".")));

        assertThat(rig.run(inner, rig.policy())).isEqualTo(rig.success(100, "ok"));
    }

    @OnSurfaces
    void whileRetriesAreDisabledTheTokenIsRefreshedButNoCallIsRepeated(Rig rig) {
        Script refresh = rig.script(".");
        RetryPolicy policy = rig.policy().build();
        policy.disableRetries();

        rig.run(rig.script("!401", "ok ."), new Setup(policy).refresh(refresh));

        assertThat(rig.events).containsExactly("0 REFRESH#1 401", "0 STOP#1 401 RETRIES_DISABLED");
        assertThat(refresh.attempts).hasSize(1);
    }

    @OnSurfaces(STREAM)
    void aStreamOutlivesManyTokensAndATokenServerThatIsAway(Rig rig) {
        Script refresh = rig.script(".", "!io", "!503", ".");
        Script source = rig.script("!401", "a +3600000 !401", "!401", "!401", "b .");

        assertThat(rig.run(source, refreshing(reconnecting(), refresh)))
                .containsExactly("0 a", "3602000 b", "3602000 .");
        assertThat(refresh.attempts).containsExactly(0L, 3_600_000L, 3_601_000L, 3_602_000L);
    }

    @OnSurfaces(STREAM)
    void aStreamEndsIfItsGrantIsRefusedForGood(Rig rig) {
        assertThat(rig.run(rig.script("!401"), refreshing(reconnecting(), rig.script("!POST:400"))))
                .containsExactly("0 !CALLBACK_FAILED(1)<401+POST:400");
    }

    @OnSurfaces(STREAM)
    void aStreamThatTookAnOldResultMayRefreshAgain(Rig rig) {
        Script refresh = rig.script(".");
        Setup setup = refreshing(reconnecting(), refresh);

        Probe stream = rig.start(rig.script("a +7200000 !401", "!401", "b ."), setup);
        rig.start(rig.script("!401", "."), setup);
        rig.runOut();

        assertThat(stream.signals()).containsExactly("0 a", "7201000 b", "7201000 .");
        assertThat(refresh.attempts).containsExactly(0L, 7_200_000L);
    }

    @OnSurfaces({STREAM, TRANSFORMER})
    void aStreamThatIsRefusedAfterEachItemBacksOffAndRunsOutOfAttempts(Rig rig) {
        Script source = rig.script("a !401");

        rig.run(source, refreshing(rig.policy().maxAttempts(3).afterItem(AfterItem.CONTINUE), rig.script(".")));

        assertThat(source.attempts).containsExactly(0L, 0L, 100L, 200L);
    }

    @OnSurfaces({STREAM, TRANSFORMER})
    void aTokenThatExpiresEveryHourCostsAStreamNoAttempts(Rig rig) {
        Script source = rig.script("a +3600000 !401", "b +3600000 !401", "c +3600000 !401", "d .");

        rig.run(source, refreshing(rig.policy().maxAttempts(1).afterItem(AfterItem.CONTINUE), rig.script(".")));

        assertThat(source.attempts).containsExactly(0L, 3_600_000L, 7_200_000L, 10_800_000L);
    }

    @OnSurfaces(STREAM)
    void aStreamIsNotEndedByARefreshThatFailedHoursAgo(Rig rig) {
        Setup setup = refreshing(reconnecting(), rig.script("!POST:400", "."));

        Probe stream = rig.start(rig.script("+7200000 !401", "b ."), setup);
        rig.start(rig.script("!401"), setup);
        rig.runOut();

        assertThat(stream.signals()).endsWith("7200000 .");
    }

    @ParameterizedTest
    @EnumSource
    void aConsumerOutlastsATokenServerThatIsAwayButNotARefusedGrant(Client client) {
        try (Rig rig = client.rig()) {
            Script refresh = rig.script("!POST:503", "!io", "!POST:400");
            Publisher<String> call =
                    client.call(Kind.POST, rig.script("!401"), refreshing(rig.policy(), refresh), rig.failures);

            assertThat(rig.run(call, reconnecting())).containsExactly("2000 !CALLBACK_FAILED(1)<401+POST:400");
            assertThat(refresh.attempts).containsExactly(0L, 1000L, 2000L);
        }
    }

    @OnSurfaces
    void aPolicyThatOutlastsBacksOffAfterItsOwnRefreshFailedAndEachTimeCostsAnAttempt(Rig rig) {
        RetryPolicy.Builder patient = rig.policy().maxAttempts(3).outlastInnerRetries(true);
        Script recovers = rig.script("!POST:401", "!POST:401", "!POST:401", "ok .");
        Script never = rig.script("!POST:401");

        assertThat(rig.run(recovers, refreshing(patient, rig.script("!503", "!io", "."))))
                .isEqualTo(rig.success(1100, "ok"));
        assertThat(rig.run(never, refreshing(patient, rig.script("!io"))))
                .singleElement()
                .asString()
                .endsWith("!CALLBACK_FAILED(3)<POST:401+io");
    }

    @ParameterizedTest
    @EnumSource
    void aConsumerMakesTheRepeatThatItsClientCouldNot(Client client) {
        try (Rig rig = client.rig()) {
            RetryPolicy disabled = rig.policy().build();
            disabled.disableRetries();
            RetryPolicy impatient =
                    rig.policy().maxElapsed(Duration.ofMillis(300)).build();
            for (RetryPolicy policy : List.of(disabled, impatient)) {
                Script network = rig.script("!401", "ok");
                Flux<String> call = Flux.from(client.call(
                                Kind.POST, network, new Setup(policy).refresh(rig.script("+500 .")), rig.failures))
                        .onErrorResume(error -> Flux.from(rig.script("+10 .")).thenMany(Flux.error(error)));

                assertThat(rig.run(call, reconnecting())).last().asString().endsWith(" .");
                assertThat(network.attempts).hasSize(2);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLastingRefusalEndsAConsumerWhoseInnerLayerCanNeverRepeat(Client client) {
        try (Rig rig = client.rig()) {
            Script network = rig.script("!401");

            rig.start(
                    client.call(Kind.SINGLE_GET, network, refreshing(rig.policy(), rig.script(".")), rig.failures),
                    reconnecting());
            rig.advance(60_000);

            assertThat(network.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aConsumerOutlastsABreakerThatOpenedDuringTheRefresh(Client client) {
        try (Rig rig = client.rig()) {
            CircuitBreakerGate breaker = CircuitBreakerGate.builder().build();
            Setup guarded = refreshing(rig.policy().gate(breaker), rig.script("+500 ."));

            Probe consumer =
                    rig.start(client.call(Kind.POST, rig.script("!401", "ok"), guarded, rig.failures), reconnecting());
            rig.advance(100);
            breaker.forceOpen();
            rig.advance(2000);
            breaker.reset();
            rig.runOut();

            assertThat(consumer.signals()).isEqualTo(rig.success(2500, "ok"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void noLayerMakesAnInnerRepeatAgainstItsOwnPolicy(Client client) {
        try (Rig rig = client.rig()) {
            Setup impatient = refreshing(rig.policy().maxElapsed(Duration.ofMillis(300)), rig.script("+500 ."));
            for (RetryPolicy.Builder outer : List.of(
                    rig.policy(),
                    reconnecting().neverRetry(RetryRule.onStatus(401)),
                    reconnecting().retryOnly(RetryRule.onStatus(503)),
                    reconnecting().idempotency(Idempotency.NEVER))) {
                Script network = rig.script("!401", "ok");

                rig.run(client.call(Kind.POST, network, impatient, rig.failures), outer);

                assertThat(network.attempts).hasSize(1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void anOuterLayerThatOutlastsAFailedRefreshKeepsItsOwnGuards(Client client) {
        try (Rig rig = client.rig()) {
            Script network = rig.script("!401");
            Publisher<String> read =
                    client.call(Kind.GET, network, refreshing(rig.policy(), rig.script("!io")), rig.failures);
            Script write = rig.script(".");

            rig.run(Flux.from(write).thenMany(read), RetryPolicy.bulk().idempotency(Idempotency.NEVER));
            assertThat(write.attempts).hasSize(1);

            rig.run(
                    Flux.from(read).onErrorMap(SecurityException::new),
                    RetryPolicy.bulk().neverRetry(RetryRule.on(SecurityException.class)));
            assertThat(network.attempts).hasSize(2);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"!io", "+5000 ."})
    void aPostIsNotSentAgainBecauseALaterFiltersRefreshFailedOrWasSlow(String refresh) {
        try (Rig rig = Client.FILTER.rig()) {
            Script posts = rig.script("created .");
            Publisher<String> audit = Client.FILTER.call(
                    Kind.GET,
                    rig.script("!401"),
                    refreshing(rig.policy().maxElapsed(ofSeconds(1)), rig.script(refresh)),
                    rig.failures);
            WebClient client = WebClient.builder()
                    .exchangeFunction(request -> Mono.from(posts)
                            .map(body ->
                                    ClientResponse.create(HttpStatus.CREATED).build()))
                    .filter(WebClientRetry.filter(RetryPolicy.bulk().build()))
                    .filter((request, next) -> next.exchange(request).delayUntil(response -> audit))
                    .build();

            rig.subscribe(client.post().retrieve().bodyToMono(String.class), 1);
            rig.runOut();

            assertThat(posts.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStreamsOpeningWriteIsStillOneWriteAfterARefresh(Client client) {
        try (Rig rig = client.rig()) {
            Script post = rig.script("+5 !401", "+5 ok");
            Publisher<String> submit = rig.surface.retry(
                    client.call(Kind.POST, post, new Setup(rig.policy().build()), rig.failures),
                    refreshing(rig.policy(), rig.script("+10 .")));

            rig.subscribe(
                    rig.streams()
                            .retry(
                                    Flux.from(submit).thenMany(rig.script("a +100 !io", "b .")),
                                    reconnecting().build()),
                    100);
            rig.runOut();

            assertThat(post.attempts).containsExactly(0L, 15L);
        }
    }

    @OnSurfaces({STREAM, TRANSFORMER})
    void theTokenServersHintsAreObeyedByAStreamAndByAnOuterLayer(Rig rig) {
        Script own = rig.script("!POST:429,Retry-After=600", "!POST:503,x-should-retry=false");
        Script inner = rig.script("!POST:429,Retry-After=600", "!POST:503,x-should-retry=false");
        RetryPolicy.Builder exact = reconnecting().retryAfterMode(RetryAfterMode.AT_LEAST);

        rig.start(rig.script("!401"), refreshing(exact, own));
        rig.start(rig.surface.retry(rig.script("!401"), refreshing(rig.policy(), inner)), exact);
        rig.advance(3_600_000);

        assertThat(own.attempts).containsExactly(0L, 600_000L);
        assertThat(inner.attempts).containsExactly(0L, 600_000L);
    }

    @OnSurfaces
    void aStuckSchedulerOfTheFirstCallHoldsUpNoOther(Rig rig) {
        Script refresh = rig.script(".");
        rig.start(rig.script("!401"), refreshing(rig.policy(), refresh).scheduler((task, delay) -> () -> {}));

        assertThat(rig.run(rig.script("!401", "ok ."), refreshing(rig.policy().maxElapsed(ofSeconds(1)), refresh)))
                .isEqualTo(rig.success(0, "ok"));
    }

    @ParameterizedTest
    @EnumSource
    void aRefreshThatAnUnpacedCallStartsDoesNotWaitForABatchsSlot(Client client) {
        try (Rig rig = client.rig()) {
            RetryPolicy paced = RetryPolicy.bulk()
                    .pacer(Pacer.builder().maxConcurrency(1).build())
                    .build();
            Script tokenServer = rig.script("+10 token");
            Setup batch = new Setup(paced);
            Publisher<String> refresh = Flux.defer(() -> client.call(Kind.POST, tokenServer, batch, rig.failures));

            rig.start(
                    client.call(Kind.GET, rig.script("+10 !401", "ok"), batch.refresh(refresh), rig.failures),
                    new Setup(paced));
            rig.run(rig.script("+5 !401", "ok ."), refreshing(rig.policy(), refresh));

            assertThat(tokenServer.attempts).containsExactly(5L);
        }
    }

    @Test
    void anEarlyRequestWithNoRetriesDoesNotKeepAStreamFromRefreshing() {
        try (Rig rig = new Rig(Surface.FLUX_TRANSFORMER)) {
            Publisher<String> once = Client.FILTER.call(
                    Kind.SINGLE_GET, rig.script("x"), new Setup(rig.policy().build()), rig.failures);

            assertThat(rig.run(
                            Flux.from(once).thenMany(rig.script("a +3600000 !401", "b .")),
                            refreshing(rig.policy().afterItem(AfterItem.RESET), rig.script("."))))
                    .endsWith("3600000 .");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theRefreshsOwnPostIsNoWriteOfTheConsumerAroundTheCall(Client client) {
        try (Rig rig = client.rig()) {
            Publisher<String> refresh = client.call(
                    Kind.POST,
                    rig.script("!503", "token"),
                    new Setup(rig.policy().build()),
                    rig.failures);
            Publisher<String> call = client.call(
                    Kind.GET, rig.script("!401", "!401", "ok"), refreshing(rig.policy(), refresh), rig.failures);

            assertThat(rig.run(call, reconnecting())).isEqualTo(rig.success(1000, "ok"));
        }
    }

    @OnSurfaces
    void aRepeatWhoseTokenAnotherRefreshReplacedIsRetriedAndStartsNoRefresh(Rig rig) {
        Script refresh = rig.script(".");
        Setup setup = refreshing(rig.policy(), refresh);

        Probe overtaken = rig.start(rig.script("!401", "+300 !401", "ok ."), setup);
        rig.advance(100);
        rig.run(rig.script("!401"), setup);

        assertThat(overtaken.signals()).isEqualTo(rig.success(400, "ok"));
        assertThat(refresh.attempts).containsExactly(0L, 100L);
    }

    @OnSurfaces
    void theBackoffOfAnOvertakenRepeatRunsBesideItsRefresh(Rig rig) {
        Script refresh = rig.script(".", "+600 .");
        Script source = rig.script("!401", "+100 !401", "ok .");
        RetryPolicy.Builder policy =
                rig.policy().backoff(Backoff.fixed(ofSeconds(1))).maxElapsed(Duration.ofMillis(1200));

        Probe overtaken = rig.start(source, refreshing(policy, refresh));
        rig.advance(50);
        rig.run(rig.script("!401", "ok ."), refreshing(rig.policy(), refresh));

        assertThat(overtaken.signals()).isEqualTo(rig.success(1100, "ok"));
        assertThat(rig.events).contains("650 RETRY#2 401 450");
    }

    @OnSurfaces
    void aLastingRefusalEndsACallHoweverLongItsBackoff(Rig rig) {
        Script refresh = rig.script(".");
        Script source = rig.script("!401", "+100 !401", "!401");
        RetryPolicy.Builder policy = rig.policy().unlimitedAttempts().backoff(Backoff.fixed(ofSeconds(60)));

        Probe overtaken = rig.start(source, refreshing(policy, refresh));
        rig.advance(50);
        rig.start(rig.script("!401", "ok ."), refreshing(rig.policy(), refresh));
        rig.advance(3_600_000);

        assertThat(overtaken.signals()).containsExactly("60100 !401");
    }

    @OnSurfaces(STREAM)
    void aStreamThatHasNothingToSayOutlivesManyTokens(Rig rig) {
        for (String expiry : List.of("+3600000 !401", "+10000 !401")) {
            Script quiet = rig.script(expiry, expiry, expiry, expiry, "a .");

            rig.run(quiet, refreshing(reconnecting(), rig.script("+200 .")));

            assertThat(quiet.attempts).as(expiry).hasSize(5);
        }
    }

    @OnSurfaces
    void soDoesAnyCallThatRunsForMinutes(Rig rig) {
        Script quiet = rig.script("+600000 !401", "+600000 !401", "+600000 !401", "a .");

        rig.run(quiet, refreshing(rig.policy().unlimitedAttempts(), rig.script(".")));

        assertThat(quiet.attempts).hasSize(4);
    }

    @OnSurfaces
    void butARefusalThatIsOnlySlowEndsARequest(Rig rig) {
        Script slow = rig.script("+10000 !401");

        rig.run(slow, refreshing(rig.policy(), rig.script(".")));

        assertThat(slow.attempts).hasSize(2);
    }

    @OnSurfaces({STREAM, TRANSFORMER})
    void aStreamWhoseTokenExpiredWhileRetriesWereDisabledRefreshesAgain(Rig rig) {
        RetryPolicy policy = reconnecting().build();
        Probe stream =
                rig.start(rig.script("!401", "a !401", "!401", "b ."), new Setup(policy).refresh(rig.script(".")));
        rig.advance(10);

        policy.disableRetries();
        rig.advance(7_200_000);
        policy.enableRetries();
        rig.runOut();

        assertThat(stream.signals()).last().asString().endsWith(" .");
    }

    @OnSurfaces(STREAM)
    void aStreamThatBacksOffDoesNotLogTheMessageOfItsRefreshsError(Rig rig) {
        List<String> lines = new ArrayList<>();
        rig.failures.define("leak", new IOException("Cannot parse s3cr3t"));

        rig.run(
                rig.script("!401", "a ."),
                refreshing(reconnecting().listener(RetryListener.logging(lines::add)), rig.script("!leak")));

        assertThat(lines).noneMatch(line -> line.contains("s3cr3t"));
        assertThat(lines.get(1))
                .contains("retrying in 1000 ms", "HTTP 401")
                .endsWith("The refresh failed: java.io.IOException");
    }

    @OnSurfaces
    void theLogNamesTheRefreshsErrorAndNoRetryThatNeverCame(Rig rig) {
        List<String> lines = new ArrayList<>();

        rig.run(
                rig.script("!401"),
                refreshing(rig.policy().listener(RetryListener.logging(lines::add)), rig.script("!POST:400")));

        assertThat(lines).hasSize(2).first().asString().contains("starting a refresh");
        assertThat(lines.get(1))
                .contains("CALLBACK_FAILED", "The refresh failed: HTTP 400")
                .endsWith(rig.failures.get("POST:400").getClass().getName());
    }

    @OnSurfaces
    void disablingRetriesEndsACallThatWaitsForARefresh(Rig rig) {
        RetryPolicy policy = rig.policy().build();
        Probe call = rig.start(rig.script("!401", "ok ."), new Setup(policy).refresh(rig.script("+5000 .")));
        rig.advance(10);

        policy.disableRetries();
        rig.runOut();

        assertThat(call.signals()).containsExactly("10 !401");
    }

    @ParameterizedTest
    @EnumSource
    void aLastingRefusalEndsAConsumerThoughBothLayersRefresh(Client client) {
        try (Rig rig = client.rig()) {
            Script refresh = rig.script(".");
            Publisher<String> call =
                    client.call(Kind.GET, rig.script("!401"), refreshing(rig.policy(), refresh), rig.failures);

            Probe consumer = rig.start(call, refreshing(reconnecting(), refresh));
            rig.advance(60_000);

            assertThat(consumer.signals()).containsExactly("1000 !401");
            assertThat(refresh.attempts).hasSize(3);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRuleThatVouchesForOneWriteInTwoLayersDoesNotCoverAnEarlierOne(Client client) {
        try (Rig rig = client.rig()) {
            Setup plain = new Setup(rig.policy().build());
            RetryRule conflict = RetryRule.onStatus(409).hadNoEffect();
            Script answerLost = rig.script("!io");
            Publisher<String> second = rig.surface.retry(
                    client.call(Kind.POST, rig.script("!409"), plain, rig.failures),
                    rig.policy().maxAttempts(1).alsoRetry(conflict).build());

            rig.run(
                    Flux.from(client.call(Kind.POST, answerLost, plain, rig.failures))
                            .onErrorComplete()
                            .thenMany(second),
                    rig.policy().alsoRetry(conflict));

            assertThat(answerLost.attempts).hasSize(1);
        }
    }

    @OnSurfaces
    void aRefreshStartsAlthoughTheSchedulerWasFullForAMoment(Rig rig) {
        AtomicBoolean full = new AtomicBoolean(true);
        Setup setup = refreshing(rig.policy(), rig.script(".")).scheduler((task, delay) -> {
            if (full.getAndSet(false)) {
                throw new RejectedExecutionException();
            }
            return rig.after(delay / 1_000_000, task);
        });

        assertThat(rig.run(rig.script("!401", "ok ."), setup)).isEqualTo(rig.success(0, "ok"));
    }

    @OnSurfaces(TRANSFORMER)
    void aRefusedHedgeCancelsItsRivalAndTheWaitForTheRefreshIsNoPartOfAnAttemptsTime(Rig rig) {
        Script refresh = rig.script("+5000 .");
        Script source = rig.script("", "+10 !401", "+10 ok .");
        RetryPolicy.Builder policy = rig.policy()
                .idempotency(Idempotency.ALWAYS)
                .hedge(Hedge.after(Duration.ofMillis(50)))
                .attemptTimeout(ofSeconds(1));

        assertThat(rig.run(source, refreshing(policy, refresh))).isEqualTo(rig.success(5070, "ok"));
        assertThat(source.cancellations).containsExactly(60L);
        assertThat(refresh.attempts).containsExactly(60L);
    }

    @OnSurfaces(Trait.ACROSS)
    void aRefusalIsNoFaultOfItsTarget(Rig rig) {
        Targets<String> targets = Targets.inOrder(List.of("a", "b"));
        Script source = rig.script("!401", "ok .");

        Probe call = rig.subscribe(
                rig.surface.across(targets, name -> source, refreshing(rig.policy(), rig.script("+10 ."))), 1);
        rig.runOut();

        assertThat(call.signals()).isEqualTo(rig.success(10, "ok"));
        assertThat(targets.status()).map(Targets.Status::attempts).containsExactly(2L, 0L);
        assertThat(targets.status()).map(Targets.Status::failures).containsOnly(0L);
    }

    @OnSurfaces
    void theLogSaysWhatToDoAboutARefreshThatHangs(Rig rig) {
        List<String> lines = new ArrayList<>();

        rig.run(
                rig.script("!401"),
                refreshing(rig.policy().listener(RetryListener.logging(lines::add)), rig.script("")));

        assertThat(lines).last().asString().contains("has not ended after a minute", "trackSchedulers()");
    }

    @OnSurfaces(TRANSFORMER)
    void noOtherOuterLayerRetriesAFailedRefresh(Rig rig) {
        Script refresh = rig.script("!io");

        rig.run(rig.surface.retry(rig.script("!401"), refreshing(rig.policy(), refresh)), rig.policy());
        rig.run(
                rig.surface.retry(rig.script("!401"), refreshing(rig.policy().wrapFinalError(), refresh)),
                reconnecting());

        assertThat(refresh.attempts).hasSize(2);
    }

    @ParameterizedTest
    @EnumSource
    void aRefreshDoesNotWaitBehindTheCallsThatNeedIt(Client client) {
        try (Rig rig = client.rig()) {
            Pacer pacer =
                    Pacer.builder().maxRate(1, ofSeconds(1)).maxConcurrency(1).build();
            RetryPolicy policy = RetryPolicy.bulk().pacer(pacer).build();
            Script tokenServer = rig.script("+10 token");
            Setup setup = new Setup(policy);
            setup.refresh(Flux.defer(() -> client.call(Kind.POST, tokenServer, setup, rig.failures)));
            Script network = rig.script("+10 !401", "ok");

            List<Probe> calls = IntStream.range(0, 100)
                    .mapToObj(call -> rig.start(client.call(Kind.GET, network, setup, rig.failures), new Setup(policy)))
                    .toList();
            rig.runOut();

            assertThat(tokenServer.attempts).containsExactly(10L);
            assertThat(calls)
                    .allSatisfy(
                            call -> assertThat(call.signals()).last().asString().endsWith(" ."));
        }
    }

    @ParameterizedTest
    @EnumSource
    void twoLayersWithOneRefreshRepeatOnceAndRespectNoRetries(Client client) {
        try (Rig rig = client.rig()) {
            Script refresh = rig.script(".");
            Setup setup = refreshing(rig.policy(), refresh);
            Script write = rig.script("!401");
            Script once = rig.script("!401");

            rig.run(client.call(Kind.POST, write, setup, rig.failures), setup);
            assertThat(write.attempts).hasSize(2);
            assertThat(refresh.attempts).hasSize(1);

            rig.run(client.call(Kind.SINGLE_GET, once, new Setup(rig.policy().build()), rig.failures), setup);
            assertThat(once.attempts).hasSize(1);
        }
    }

    @OnSurfaces
    void theHookRunsOnceAndAfterTheRefresh(Rig rig) {
        Script hook = rig.script("+10 .");
        Setup setup = refreshing(rig.policy(), rig.script("+500 .")).beforeRetry(event -> hook);

        assertThat(rig.run(rig.script("!401", "ok ."), setup)).isEqualTo(rig.success(510, "ok"));
        assertThat(hook.attempts).containsExactly(500L);
    }

    @OnSurfaces
    void aFatalErrorOfTheRefreshEndsItsCalls(Rig rig) {
        assertThat(rig.run(rig.script("!401"), refreshing(rig.policy(), rig.script("+10 !fatal"))))
                .containsExactly("10 !CALLBACK_FAILED(1)<401+IllegalStateException<fatal");
    }

    @OnSurfaces
    void theRefreshDoesNotRunOnTheThreadOfTheAttemptWhichCancellingWouldInterrupt(Rig rig) {
        Script refresh = rig.script(".");
        Remote source = new Remote();
        List<Runnable> tasks = new ArrayList<>();
        Probe call = rig.start(source, refreshing(rig.policy(), refresh).scheduler((task, delay) -> {
            tasks.add(task);
            return () -> tasks.remove(task);
        }));

        source.latest().fail(rig.failures.get("401"));
        call.cancel();
        assertThat(refresh.attempts).isEmpty();

        List.copyOf(tasks).forEach(Runnable::run);
        assertThat(refresh.attempts).hasSize(1);
    }

    @OnSurfaces({STREAM, TRANSFORMER})
    void noItemIsDeliveredTwice(Rig rig) {
        assertThat(rig.run(rig.script("a !401"), refreshing(rig.policy(), rig.script("."))))
                .containsExactly("0 a", "0 !401");
    }
}

package io.github.retryreactive.conformance.replicas;

import static io.github.retryreactive.Targets.State.HEALTHY;
import static io.github.retryreactive.Targets.State.PAUSED;
import static io.github.retryreactive.conformance.replicas.Client.Request.get;
import static io.github.retryreactive.conformance.replicas.Client.Request.post;
import static io.github.retryreactive.conformance.replicas.Replica.CUT_BODY;
import static io.github.retryreactive.conformance.replicas.Replica.RESET;
import static io.github.retryreactive.conformance.replicas.Replica.SILENCE;
import static io.github.retryreactive.conformance.replicas.Replica.status;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.Targets;
import io.github.retryreactive.conformance.replicas.Client.Caller;
import io.github.retryreactive.conformance.replicas.Replica.Reply;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import reactor.core.Disposable;

/** When a request moves on to another target, and what one target's answer means for the others. */
class HttpFailoverTest extends Fixture {
    private static final Reply QUOTA_SPENT = status(429, "{\"error\": {\"type\": \"insufficient_quota\"}}");
    private static final String[] NOTHING_LEFT = {"x-ratelimit-remaining", "0", "x-ratelimit-reset-after", "3600"};

    private final Pacer pacer = Pacer.adaptive();
    private final CircuitBreakerGate breaker = CircuitBreakerGate.builder()
            .windowSize(2)
            .openTime(Backoff.fixed(ofHours(1)))
            .build();

    private Caller openWithPacerAndBreaker(Client client) {
        policy.pacer(pacer).gate(breaker).maxRetryAfter(ofHours(2));
        return open(client);
    }

    private void assertOnlyTheBackupAnswersAndNothingSharedNotices(Caller caller) {
        for (int i = 0; i < 10; i++) {
            assertThat(caller.answerTo(get(a.url("/stock")))).isEqualTo("b");
            assertThat(pacer.status().state()).isEqualTo(Pacer.State.HEALTHY);
            assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
        }
    }

    @OnBothClients
    void aReadMovesOnWithoutABackoffAndWithItsHeaders(Client client) {
        targets = Targets.inOrder(List.of(a.base(), b.base(), c.base()));
        policy.backoff(Backoff.fixed(ofHours(1)));
        a.stop();
        b.answer(RESET);

        assertThat(open(client).answerTo(get(a.url("/stock")).with("Authorization", "Bearer token")))
                .isEqualTo("c");
        assertThat(c.header("Authorization")).containsExactly("Bearer token");
        assertThat(events.stream().flatMap(event -> event.target().stream()))
                .containsExactly(a.url(""), b.url(""), c.url(""));
        assertThat(failures()).containsExactly(1L, 1L, 0L);
    }

    @OnBothClients
    void aPrimaryThatCutsItsBodiesIsLeft(Client client) {
        a.answer(CUT_BODY);
        Caller caller = open(client);

        for (int i = 0; i < 4; i++) {
            caller.send(get(a.url("/stock"))).onErrorComplete().block();
        }

        assertThat(failures()).containsExactly(attempts().get(0), 0L);
        assertThat(targets.status().get(0).state()).isEqualTo(Targets.State.SICK);
    }

    @OnBothClients
    void aNotFoundIsAnAnswerAndNotTheTargetsFault(Client client) {
        a.answer(status(404, ""));

        assertThat(open(client).answerTo(get(a.url("/stock")))).isEqualTo("HTTP 404");
        assertThat(attempts()).containsExactly(1L, 0L);
        assertThat(failures()).containsOnly(0L);
    }

    @OnBothClients
    void aPostThatWasRefusedOrTurnedAwayMovesOnWithItsWholeBody(Client client) {
        targets = Targets.inOrder(List.of(a.base(), b.base(), c.base()));
        String order = "order ".repeat(50_000);
        a.stop();
        b.answer(status(429, ""));

        assertThat(open(client).answerTo(post(a.url("/orders"), order))).isEqualTo("c");
        assertThat(c.bodies()).containsExactly(order);
    }

    @OnBothClients
    void aPostThatMayHaveBeenDoneDoesNotMoveOnButCountsAgainstItsTarget(Client client) {
        Caller caller = open(client);

        a.answer(status(503, ""));
        assertThat(caller.answerTo(post(a.url("/orders"), "first"))).isEqualTo("HTTP 503");
        a.answer(RESET);
        assertThatException().isThrownBy(() -> caller.answerTo(post(a.url("/orders"), "second")));

        assertThat(a.bodies()).containsExactly("first", "second");
        assertThat(b.requests()).isEmpty();
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT, StopReason.NOT_IDEMPOTENT);
        assertThat(failures()).containsExactly(2L, 0L);
    }

    @OnBothClients
    void aPostWithAKeyMovesOnAndKeepsTheKey(Client client) {
        a.answer(RESET);

        assertThat(open(client).answerTo(post(a.url("/orders"), "order").with("Idempotency-Key", "7")))
                .isEqualTo("b");
        assertThat(b.header("Idempotency-Key")).containsExactly("7");
        assertThat(b.bodies()).containsExactly("order");
    }

    @OnBothClients
    void aKeyThatTheLibraryMakesIsTheSameAtEveryTarget(Client client) {
        makesKeys = true;
        a.answer(status(503, ""));

        assertThat(open(client).answerTo(post(a.url("/orders"), "order"))).isEqualTo("b");
        assertThat(b.header("Idempotency-Key")).doesNotContainNull().isEqualTo(a.header("Idempotency-Key"));
    }

    @OnBothClients
    void aRedirectIsFollowedFromTheTargetThatSentIt(Client client) {
        a.answer(status(503, ""));
        b.answer(response -> {
            b.answer(status(307, "", "Location", c.url("/elsewhere")));
            return status(307, "", "Location", "/moved").apply(response);
        });

        assertThat(open(client).answerTo(get(a.url("/stock")).with("Authorization", "Bearer token")))
                .isEqualTo("c");
        assertThat(b.uris()).containsExactly("/stock", "/moved");
        assertThat(c.header("Authorization")).containsOnlyNulls();
    }

    @OnBothClients
    void aPostDoesNotMoveOnWhenTheConnectionAfterItsRedirectIsRefused(Client client) {
        a.answer(status(303, "", "Location", c.url("/receipt")));
        c.stop();

        assertThatException().isThrownBy(() -> open(client).answerTo(post(a.url("/orders"), "order")));
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
        assertThat(b.requests()).isEmpty();
    }

    @OnBothClients
    void aHedgeGoesToAnotherTarget(Client client) {
        policy.hedge(Hedge.after(ofMillis(20), 1));
        a.answer(SILENCE);

        assertThat(open(client).answerTo(get(a.url("/stock")))).isEqualTo("b");
        assertThat(attempts()).containsExactly(1L, 1L);
    }

    @OnBothClients
    void aCancelledCallIsNoLongerInFlight(Client client) {
        a.answer(SILENCE);
        Disposable call = open(client).send(get(a.url("/stock"))).subscribe();
        await(() -> !a.requests().isEmpty());
        assertThat(targets.status().get(0).inFlight()).isEqualTo(1);

        call.dispose();

        await(() -> targets.status().get(0).inFlight() == 0);
    }

    @OnBothClients
    void oneTargetsFailuresNeitherOpenTheBreakerNorSlowThePacer(Client client) {
        a.answer(status(503, ""));

        assertOnlyTheBackupAnswersAndNothingSharedNotices(openWithPacerAndBreaker(client));
    }

    @OnBothClients
    void theFailuresOfAllTargetsDoOpenTheBreaker(Client client) {
        a.answer(status(503, ""));
        b.answer(status(503, ""));
        policy.gate(breaker);
        Caller caller = open(client);

        for (int i = 0; i < 5; i++) {
            caller.send(get(a.url("/stock"))).onErrorComplete().block();
        }

        assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.OPEN);
    }

    @OnBothClients
    void aRetryAfterPausesOnlyTheTargetThatSentIt(Client client) {
        a.answer(status(429, "", "Retry-After", "3600"));

        assertOnlyTheBackupAnswersAndNothingSharedNotices(openWithPacerAndBreaker(client));
        assertThat(a.requests()).hasSize(1);
        assertThat(states()).containsExactly(PAUSED, HEALTHY);
    }

    @OnBothClients
    void aRetryAfterThatIsTooLongEndsTheCallOnlyIfEveryTargetSendsIt(Client client) {
        a.answer(status(429, "", "Retry-After", "3600"));
        b.answer(status(429, "", "Retry-After", "3600"));

        assertThat(open(client).answerTo(get(a.url("/stock")))).isEqualTo("HTTP 429");
        assertThat(attempts()).containsExactly(1L, 1L);
        assertThat(stops()).containsExactly(StopReason.RETRY_AFTER_TOO_LONG);
    }

    @OnBothClients
    void aSuccessThatUsesUpARateLimitPausesOnlyItsTarget(Client client) {
        a.answer(status(200, "a", NOTHING_LEFT));
        Caller caller = openWithPacerAndBreaker(client);
        assertThat(caller.answerTo(get(a.url("/stock")))).isEqualTo("a");

        assertOnlyTheBackupAnswersAndNothingSharedNotices(caller);
        assertThat(states()).containsExactly(PAUSED, HEALTHY);
    }

    @OnBothClients
    void theOnlyTargetsRateLimitPausesThePacer(Client client) {
        targets = Targets.inOrder(List.of(a.base()));
        a.answer(status(200, "a", NOTHING_LEFT));

        openWithPacerAndBreaker(client).answerTo(get(a.url("/stock")));

        assertThat(pacer.status().state()).isEqualTo(Pacer.State.PAUSED);
    }

    @OnBothClients
    void thePacerPausesWhenTheLastTargetAsksForAWaitToo(Client client) {
        a.answer(status(200, "a", NOTHING_LEFT));
        b.answer(status(429, "", "Retry-After", "3600"));
        Caller caller = openWithPacerAndBreaker(client);

        assertThat(caller.answerTo(get(a.url("/stock")))).isEqualTo("a");
        assertThat(caller.answerTo(get(a.url("/stock")).withoutRetries())).isEqualTo("HTTP 429");

        assertThat(pacer.status().state()).isEqualTo(Pacer.State.PAUSED);
    }

    @OnBothClients
    void aSpentQuotaSendsEvenAPostToAnotherTarget(Client client) {
        a.answer(QUOTA_SPENT);
        Caller caller = openWithPacerAndBreaker(client);

        assertThat(caller.answerTo(post(a.url("/completions"), "prompt"))).isEqualTo("b");
        assertOnlyTheBackupAnswersAndNothingSharedNotices(caller);
    }

    @OnBothClients
    void aSpentQuotaIsNeverRetriedOnTheSameTarget(Client client) {
        a.answer(QUOTA_SPENT);
        b.answer(QUOTA_SPENT);

        assertThat(open(client).answerTo(get(a.url("/stock")))).isEqualTo("HTTP 429");
        assertThat(attempts()).containsExactly(1L, 1L);
        assertThat(stops()).containsExactly(StopReason.NOT_RETRYABLE);
    }

    @OnBothClients
    void aCallDoesNotReturnToASpentQuotaWhenTheOtherTargetFails(Client client) {
        a.answer(QUOTA_SPENT);
        b.answer(status(503, ""));

        open(client).answerTo(get(a.url("/stock")));

        assertThat(attempts()).containsExactly(1L, 2L);
    }

    @OnBothClients
    void thePoliciesOfAllKeysShareWhatIsKnownOfTheTargets(Client client) {
        List<String> keys = new CopyOnWriteArrayList<>();
        targets = Targets.inOrder(List.of(a.base().resolve("/v1"), b.base().resolve("/v2")));
        perPath = path -> {
            keys.add(path);
            return policy.name(path).maxRetryAfter(ofHours(2)).build();
        };
        a.answer(status(503, "", "Retry-After", "3600"));
        Caller caller = open(client);

        assertThat(caller.answerTo(get(a.url("/v1/stock")))).isEqualTo("b");
        assertThat(caller.answerTo(get(a.url("/v1/prices")))).isEqualTo("b");

        assertThat(a.uris()).containsExactly("/v1/stock");
        assertThat(keys).containsExactly("/v1/stock", "/v1/prices");
    }

    @OnBothClients
    void aRequestWithItsOwnPolicyGoesToTheTargetsToo(Client client) {
        RetryPolicy own = policy.name("own").build();
        policy.name("default").maxAttempts(1);
        a.answer(status(503, ""));

        assertThat(open(client).answerTo(get(a.url("/stock")).under(own))).isEqualTo("b");
        assertThat(events).extracting(RetryEvent::policyName).containsOnly("own");
    }

    @OnBothClients
    void aRequestWithoutRetriesGoesToOneTargetAndTheNextAvoidsIt(Client client) {
        policy.maxRetryAfter(ofHours(2));
        a.answer(status(503, "", "Retry-After", "3600"));
        Caller caller = open(client);

        assertThat(caller.answerTo(get(a.url("/stock")).withoutRetries())).isEqualTo("HTTP 503");
        assertThat(caller.answerTo(get(a.url("/stock")).withoutRetries())).isEqualTo("b");
    }
}

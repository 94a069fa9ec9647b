package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.conformance.Client.Kind;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.net.ConnectException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The six rules of docs/layers.md, on virtual time. */
class LayerRulesTest {
    private final List<RetryEvent> stops = new ArrayList<>();

    private static RetryPolicy.Builder inner() {
        return RetryPolicy.builder().name("inner").maxAttempts(3).backoff(Backoff.fixed(ofMillis(100)));
    }

    private RetryPolicy.Builder heard(RetryPolicy.Builder policy) {
        return policy.backoff(Backoff.fixed(ofSeconds(1)))
                .listener(event -> event.stopReason().ifPresent(reason -> stops.add(event)));
    }

    private static Flux<String> request(Client client, Kind kind, Script network, Rig rig) {
        return request(client, kind, network, rig, inner());
    }

    private static Flux<String> request(Client client, Kind kind, Script network, Rig rig, RetryPolicy.Builder policy) {
        return Flux.from(client.call(kind, network, new Setup(policy.build()), rig.failures));
    }

    private static Flux<String> under(RetryPolicy.Builder policy, Publisher<String> source, Rig rig) {
        return Flux.from(rig.streams().retry(source, policy.build()));
    }

    private static Rig streaming(Client client) {
        return new Rig(client == Client.FILTER ? Surface.FLUX_TRANSFORMER : Surface.FLOWABLE_TRANSFORMER);
    }

    private void assertStopped(StopReason reason, String... explanation) {
        assertThat(stops).singleElement().satisfies(stop -> {
            assertThat(stop.stopReason()).contains(reason);
            assertThat(stop.explanation().orElseThrow()).contains(explanation);
            assertThat(stop.toString()).contains(explanation);
        });
    }

    // 1. A give-up belongs to one failure.

    @OnSurfaces
    void aGiveUpIsPassedOnAndTheStopNamesTheSetting(Rig rig) {
        Script source = rig.script("+10 !io");

        rig.run(under(inner(), source, rig), heard(RetryPolicy.builder()));

        assertThat(source.attempts).hasSize(3);
        assertStopped(StopReason.NOT_RETRYABLE, "'inner'", "outlastInnerRetries(true)");
    }

    @OnSurfaces
    void soIsOneWhoseErrorWasReplacedOnTheWay(Rig rig) {
        Script source = rig.script("+10 !io");

        rig.run(under(inner(), source, rig).onErrorMap(error -> new IOException()), rig.policy());

        assertThat(source.attempts).hasSize(3);
    }

    @OnSurfaces(TRANSFORMER)
    void andOneWhoseErrorArrivesLaterAsACause(Rig rig) {
        Script source = rig.script("+10 !io");
        Flux<String> late = under(inner(), source, rig)
                .onErrorResume(error -> Flux.from(rig.script("+50 .")).concatWith(Flux.error(new IOException(error))));

        rig.run(late, rig.policy());

        assertThat(source.attempts).hasSize(3);
    }

    @OnSurfaces
    void aGiveUpThatTheUserHandledIsForgotten(Rig rig) {
        Script connect = rig.script("+5000 !io2", "ok .");
        Flux<String> lookUp = under(inner(), rig.script("!io1"), rig).onErrorComplete();

        rig.run(lookUp.concatWith(connect), rig.policy());

        assertThat(connect.attempts).hasSize(2);
    }

    @OnSurfaces(TRANSFORMER)
    void norDoesACallThatWasCancelledWhileRetryingCountAgainstALaterTimeout(Rig rig) {
        Script connect = rig.script("", "ok .");
        Flux<String> lookUp = under(inner(), rig.script("!io1"), rig).takeUntilOther(rig.script("+50 now"));

        rig.run(lookUp.concatWith(connect), rig.policy().attemptTimeout(ofSeconds(1)));

        assertThat(connect.attempts).hasSize(2);
    }

    // 2. One attempt is no give-up.

    @ParameterizedTest
    @CsvSource({"FILTER, !503", "FILTER, !io", "ADAPTER, !503", "ADAPTER, !io"})
    void aClientWithOneAttemptLeavesTheRetryingToTheOperatorButNotOfAWrite(Client client, String failure) {
        try (Rig rig = client.rig()) {
            Script get = rig.script(failure);
            Script post = rig.script(failure);

            rig.run(request(client, Kind.GET, get, rig, inner().maxAttempts(1)), rig.policy());
            rig.run(request(client, Kind.POST, post, rig, inner().maxAttempts(1)), rig.policy());

            assertThat(get.attempts).hasSize(4);
            assertThat(post.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void noRetriesBindsAnOrdinaryPolicyButNotOneThatOutlasts(Client client) {
        try (Rig rig = client.rig()) {
            Script bound = rig.script("!503");
            Script free = rig.script("!503");

            rig.run(request(client, Kind.SINGLE_GET, bound, rig), rig.policy());
            rig.run(request(client, Kind.SINGLE_GET, free, rig), rig.policy().outlastInnerRetries(true));

            assertThat(bound.attempts).hasSize(1);
            assertThat(free.attempts).hasSize(4);
        }
    }

    // 3. Some policies outlast what is inside them.

    @ParameterizedTest
    @EnumSource
    void reconnectingBulkAndPollingRideOutFiveSecondsOf503s(Client client) {
        for (RetryPolicy.Builder outer : List.of(
                RetryPolicy.reconnecting(),
                RetryPolicy.bulk(),
                RetryPolicy.builder().unlimitedAttempts().maxElapsed(ofMinutes(5)))) {
            try (Rig rig = client.rig()) {
                Flux<String> call = Flux.defer(
                        () -> request(client, Kind.GET, rig.script(rig.now() < 5_000 ? "!503" : "ok ."), rig));

                assertThat(rig.run(call, outer.random(() -> 0.5)))
                        .last()
                        .asString()
                        .endsWith(" .");
            }
        }
    }

    @OnSurfaces
    void theSettingOverrulesThePresetEitherWay(Rig rig) {
        Script outlasted = rig.script("!io");
        Script obeyed = rig.script("!io");

        rig.run(under(inner(), outlasted, rig), rig.policy().outlastInnerRetries(true));
        rig.run(under(inner(), obeyed, rig), RetryPolicy.reconnecting().outlastInnerRetries(false));

        assertThat(outlasted.attempts).hasSize(12);
        assertThat(obeyed.attempts).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({"FILTER, +10 !503", "FILTER, +10 !io", "ADAPTER, +10 !503", "ADAPTER, +10 !io"})
    void aLayerThatSharesThePacerIsNotOutlasted(Client client, String failure) {
        try (Rig rig = client.rig()) {
            Pacer pacer = Pacer.adaptive();
            Script get = rig.script(failure);

            rig.run(
                    request(client, Kind.GET, get, rig, inner().pacer(pacer)),
                    heard(RetryPolicy.bulk().pacer(pacer)));

            assertThat(get.attempts).hasSize(3);
            assertStopped(StopReason.NOT_RETRYABLE, "pacer");
        }
    }

    @OnSurfaces
    void aRetriesStoppedExceptionStopsThemToo(Rig rig) {
        Script source = rig.script("!io");

        rig.run(under(inner().wrapFinalError(), source, rig), heard(RetryPolicy.reconnecting()));

        assertThat(source.attempts).hasSize(3);
        assertStopped(StopReason.NOT_RETRYABLE, "wrapFinalError");
    }

    @ParameterizedTest
    @EnumSource
    void andSoDoesTheServerEvenIfItsErrorWasReplaced(Client client) {
        try (Rig rig = client.rig()) {
            Script get = rig.script("!503,x-should-retry=false");

            rig.run(
                    request(client, Kind.GET, get, rig).onErrorMap(error -> new IOException()),
                    heard(RetryPolicy.reconnecting()));

            assertThat(get.attempts).hasSize(1);
            assertStopped(StopReason.SERVER_REFUSED, "server");
        }
    }

    @ParameterizedTest
    @EnumSource
    void theyWaitAsLongAsTheServerAskedTheInnerLayerTo(Client client) {
        try (Rig rig = client.rig()) {
            Script get = rig.script("!503,Retry-After=600", "ok .");

            rig.run(
                    request(client, Kind.GET, get, rig).onErrorMap(error -> new IOException()),
                    RetryPolicy.reconnecting().random(() -> 0));

            assertThat(get.attempts).containsExactly(0L, 600_000L);
        }
    }

    @OnSurfaces
    void theyOutlastAnInnerGateWhichAnOrdinaryPolicyObeys(Rig rig) {
        Gate open = Gate.circuitBreaker();
        Gate shutAtFirst = call -> rig.now() < 2_500 ? Optional.empty() : open.tryAcquire(call);
        Script source = rig.script("ok .");
        Flux<String> gated = under(inner().gate(shutAtFirst), source, rig);

        rig.start(gated, heard(RetryPolicy.builder().alsoRetry(RetryRule.on(Exception.class))));
        rig.run(gated, RetryPolicy.builder().unlimitedAttempts().backoff(Backoff.fixed(ofSeconds(1))));

        assertThat(source.attempts).containsExactly(3_000L);
        assertStopped(StopReason.NOT_RETRYABLE, "outlastInnerRetries(true)");
    }

    // 4. A stream reconnects although writes were made for its messages.

    @OnSurfaces
    void aConsumerThatCommitsEachMessageReconnectsADayLater(Rig rig) {
        Script broker = rig.script("+10 m +86400000 !io", "+10 !io", "+10 n +10 !io", ".");
        Script commits = rig.script("+5 .");

        rig.run(
                Flux.from(broker)
                        .concatMap(message -> under(RetryPolicy.transaction(), commits, rig))
                        .concatWithValues("end"),
                RetryPolicy.reconnecting());

        assertThat(broker.attempts).hasSize(4);
        assertThat(commits.attempts).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"FILTER, +10 m +10 !io", "FILTER, m n +10 !io", "ADAPTER, +10 m +10 !io", "ADAPTER, m n +10 !io"})
    void soDoesOneThatPostsForALaterMessageOrForABacklog(Client client, String connection) {
        try (Rig rig = streaming(client)) {
            Script broker = rig.script(connection, ".");
            Flux<String> consumer =
                    Flux.from(broker).concatMap(message -> request(client, Kind.POST, rig.script("+1 ok ."), rig));

            rig.run(under(inner().maxAttempts(1), consumer, rig), RetryPolicy.reconnecting());

            assertThat(broker.attempts).hasSize(2);
        }
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void andOneThatResumes(Rig rig) {
        rig.trackSchedulers(true);
        Script rest = rig.script("c .");
        Flux<String> first = Flux.from(rig.script("a +10 b +10 !io"))
                .concatMap(item -> under(RetryPolicy.transaction(), Flux.just(item), rig));

        rig.run(first, new Setup(rig.policy().build()).resuming(last -> rest));

        assertThat(rest.attempts).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"FILTER, BY_METHOD, 1", "ADAPTER, BY_METHOD, 1", "FILTER, ALWAYS, 2", "ADAPTER, ALWAYS, 2"})
    void itStopsOnAWritesOwnFailureUnlessItSaysAlways(Client client, Idempotency idempotency, int connections) {
        try (Rig rig = streaming(client)) {
            Script broker = rig.script("+10 m +10 n", ".");
            Script post = rig.script("ok .", "+1 !io");

            rig.run(
                    Flux.from(broker)
                            .concatMap(message -> request(client, Kind.POST, post, rig))
                            .onErrorMap(error -> new IOException()),
                    RetryPolicy.reconnecting().idempotency(idempotency));

            assertThat(broker.attempts).hasSize(connections);
        }
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aWriteThatGaveUpWithoutEffectDoesNotStopIt(Rig rig) {
        rig.failures.define("refused", new ConnectException());
        Script broker = rig.script("+10 m +10 n", ".");
        Script commits = rig.script("ok .", "!refused");

        rig.run(
                Flux.from(broker).concatMap(message -> under(RetryPolicy.transaction(), commits, rig)),
                RetryPolicy.reconnecting());

        assertThat(broker.attempts).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"FILTER, BY_METHOD, 1", "ADAPTER, BY_METHOD, 1", "FILTER, ALWAYS, 2", "ADAPTER, ALWAYS, 2"})
    void aStreamThatOnlyOpensWithAWriteStopsUnlessItSaysAlways(Client client, Idempotency idempotency, int jobs) {
        try (Rig rig = streaming(client)) {
            Script submit = rig.script("+10 job .");
            Flux<String> once =
                    under(inner().idempotency(Idempotency.NEVER), request(client, Kind.POST, submit, rig), rig);

            rig.run(
                    once.thenMany(rig.script("a +10 !io", ".")),
                    heard(RetryPolicy.reconnecting().idempotency(idempotency)));

            assertThat(submit.attempts).hasSize(jobs);
            if (jobs == 1) {
                assertStopped(StopReason.NOT_IDEMPOTENT, "Idempotency.ALWAYS");
            }
        }
    }

    @Test
    void aWriteAfterATokenIsMadeOnceIfItStaysOutsideTheRetry() {
        try (Rig rig = streaming(Client.FILTER)) {
            Script post = rig.script("job .");
            Mono<String> token = Mono.from(rig.script("+10 token ."));
            Function<String, Mono<String>> submit =
                    value -> request(Client.FILTER, Kind.POST, post, rig).single();
            Script events = rig.script("a +10 !io", "b .");
            Function<String, Flux<String>> watch = job -> Flux.from(events);
            RetryPolicy reconnecting = RetryPolicy.reconnecting().build();

            Flux<String> progress = token.flatMap(submit)
                    .flatMapMany(job -> watch.apply(job).transform(ReactorRetry.transformer(reconnecting)));
            rig.subscribe(progress, Long.MAX_VALUE);
            rig.runOut();

            assertThat(post.attempts).hasSize(1);
            assertThat(events.attempts).hasSize(2);
        }
    }

    @OnSurfaces({REACTOR, RETRY_WHEN, STREAM})
    void retryWhenDoesNotTakeAnOrdinaryPolicyForOneThatReconnects(Rig rig) {
        Script commit = rig.script("ok .");

        rig.run(
                Flux.from(rig.script("!io", "+10 m +10 !io"))
                        .concatMap(message -> under(RetryPolicy.transaction(), commit, rig)),
                rig.policy());

        assertThat(commit.attempts).hasSize(1);
    }

    // 5. Polling repeats its one write.

    @ParameterizedTest
    @EnumSource
    void pollingByPostGoesOn(Client client) {
        try (Rig rig = client.rig()) {
            Script poll = rig.script("pending .", "pending .", "done .");

            List<String> signals = rig.run(
                    request(client, Kind.POST, poll, rig),
                    new Setup(rig.policy().build()).retryingOn("pending"::equals));

            assertThat(signals).isEqualTo(rig.success(200, "done"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void butNotAWriteBesideAnotherRequestNorOneThatFailed(Client client) {
        try (Rig rig = client.rig()) {
            Script submit = rig.script("job .");
            Script failing = rig.script("!io");
            Setup polling = new Setup(heard(RetryPolicy.builder()).build()).retryingOn("pending"::equals);

            rig.run(
                    request(client, Kind.POST, submit, rig)
                            .thenMany(request(client, Kind.GET, rig.script("pending ."), rig)),
                    polling);
            assertStopped(StopReason.NOT_IDEMPOTENT, "Idempotency.ALWAYS");
            rig.run(request(client, Kind.POST, failing, rig).onErrorReturn("pending"), polling);

            assertThat(submit.attempts).hasSize(1);
            assertThat(failing.attempts).hasSize(1);
        }
    }

    // 6. A transaction is repeated although it made safe requests.

    @ParameterizedTest
    @CsvSource({
        "FILTER, GET, 2",
        "FILTER, KEYED_POST, 2",
        "FILTER, POST, 1",
        "ADAPTER, GET, 2",
        "ADAPTER, KEYED_POST, 2",
        "ADAPTER, POST, 1"
    })
    void aRolledBackTransactionIsRepeatedIfItsRequestsAreSafe(Client client, Kind kind, int attempts) {
        try (Rig rig = client.rig()) {
            rig.failures.define("conflict", new SQLException("could not serialize", "40001"));
            Script commit = rig.script("!conflict", "ok .");

            rig.run(request(client, kind, rig.script("ok ."), rig).thenMany(commit), RetryPolicy.transaction());

            assertThat(commit.attempts).hasSize(attempts);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRequestThatIsDeclaredSafeDoesNotVouchForACommitThatTimedOut(Client client) {
        try (Rig rig = client.rig()) {
            Script commit = rig.script("");

            rig.run(
                    request(client, Kind.DECLARED_POST, rig.script("ok ."), rig).thenMany(commit),
                    RetryPolicy.transaction().attemptTimeout(ofSeconds(1)));

            assertThat(commit.attempts).hasSize(1);
        }
    }
}

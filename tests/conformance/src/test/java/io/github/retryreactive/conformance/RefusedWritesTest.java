package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.conformance.Client.Kind;
import io.reactivex.rxjava3.core.Flowable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A rule of one layer says that a write had no effect. That holds for all layers around it, and for no other write. The client has no
 * such rule, and the server does nothing when it answers 401 or 409.
 */
class RefusedWritesTest {
    private static final RetryRule CONFLICT = RetryRule.onStatus(409).hadNoEffect();

    private enum Layer {
        REFRESH,
        CONFLICTS,
        REFRESH_BY_RETRY_WHEN,
        CONFLICTS_BY_RETRY_WHEN,
        /** It has the rule, but leaves the retrying to others. */
        ONE_CONFLICT,
        ONE_ATTEMPT,
        ONE_WRITE,
        EVERYTHING;

        Publisher<String> around(Publisher<String> call, Rig rig) {
            return (isRetryWhen() ? retryWhen(rig) : rig.surface).retry(call, setup(rig));
        }

        boolean isRetryWhen() {
            return this == REFRESH_BY_RETRY_WHEN || this == CONFLICTS_BY_RETRY_WHEN;
        }

        Setup setup(Rig rig) {
            RetryPolicy.Builder policy = rig.policy();
            return switch (this) {
                case REFRESH, REFRESH_BY_RETRY_WHEN -> new Setup(policy.build()).refresh(rig.script("+10 ."));
                case CONFLICTS, CONFLICTS_BY_RETRY_WHEN ->
                    new Setup(policy.alsoRetry(CONFLICT).build());
                case ONE_CONFLICT ->
                    new Setup(policy.alsoRetry(CONFLICT).maxAttempts(1).build());
                case ONE_ATTEMPT -> new Setup(policy.maxAttempts(1).build());
                case ONE_WRITE ->
                    new Setup(
                            policy.maxAttempts(1).idempotency(Idempotency.NEVER).build());
                case EVERYTHING ->
                    new Setup(policy.alsoRetry(RetryRule.on(Exception.class))
                            .outlastInnerRetries(true)
                            .build());
            };
        }
    }

    /** Every stack of up to three layers, innermost first. */
    private static List<List<Layer>> stacks() {
        List<List<Layer>> stacks = new ArrayList<>();
        for (Layer first : Layer.values()) {
            stacks.add(List.of(first));
            for (Layer second : Layer.values()) {
                stacks.add(List.of(first, second));
                Stream.of(Layer.values()).forEach(third -> stacks.add(List.of(first, second, third)));
            }
        }
        return stacks;
    }

    private static Surface retryWhen(Rig rig) {
        return rig.surface.is(Trait.REACTOR) ? Surface.MONO_SPEC : Surface.SINGLE_HANDLER;
    }

    private static Publisher<String> under(List<Layer> stack, Publisher<String> call, Rig rig) {
        for (Layer layer : stack) {
            call = layer.around(call, rig);
        }
        return call;
    }

    private static Flux<String> send(Kind kind, Script network, Rig rig) {
        Client client = rig.surface.is(Trait.REACTOR) ? Client.FILTER : Client.ADAPTER;
        return Flux.from(client.call(kind, network, new Setup(rig.policy().build()), rig.failures));
    }

    private static Flux<String> post(Script network, Rig rig) {
        return send(Kind.POST, network, rig);
    }

    private static List<String> finish(Publisher<String> call, Rig rig) {
        Probe probe = rig.subscribe(call, Long.MAX_VALUE);
        rig.advance(60_000);
        return probe.signals();
    }

    private static Publisher<String> consume(Function<String, Publisher<String>> handler, Setup setup, Rig rig) {
        rig.trackSchedulers(true);
        Publisher<String> broker = rig.surface.is(Trait.REACTOR)
                ? Mono.delay(ofSeconds(1)).map(tick -> "message")
                : Flowable.timer(1, TimeUnit.SECONDS).map(tick -> "message");
        return rig.streams().retry(Flux.from(broker).concatMap(handler), setup);
    }

    @ParameterizedTest
    @EnumSource
    void twoLayersWithARuleEachFinishTheWriteInAnyOrder(Client client) {
        try (Rig rig = client.rig()) {
            for (List<Layer> stack : stacks()) {
                boolean refreshes = stack.contains(Layer.REFRESH) || stack.contains(Layer.REFRESH_BY_RETRY_WHEN);
                boolean retries = stack.contains(Layer.CONFLICTS) || stack.contains(Layer.CONFLICTS_BY_RETRY_WHEN);
                // A layer whose own rule matches a write that it may not repeat has given up on it.
                if (!refreshes || !retries || stack.contains(Layer.EVERYTHING)) {
                    continue;
                }
                for (Script network : List.of(rig.script("!401", "!409", "ok"), rig.script("!409", "!401", "ok"))) {
                    assertThat(finish(under(stack, post(network, rig), rig), rig))
                            .as("%s", stack)
                            .anyMatch(signal -> signal.endsWith(" ok"));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void noStackRepeatsTheWriteOnceItsAnswerIsLost(Client client) {
        try (Rig rig = client.rig()) {
            for (List<Layer> stack : stacks()) {
                for (List<String> answers : List.of(List.of("!401", "!409", "!io"), List.of("!409", "!401", "!io"))) {
                    Script network = new Script(rig, answers);

                    finish(under(stack, post(network, rig), rig), rig);

                    assertThat(network.attempts).as("%s", stack).hasSizeBetween(1, 3);
                }
            }
        }
    }

    /** The earlier write is below the outermost layer, and at any height in the others. {@code retryWhen} cannot see it. */
    @ParameterizedTest
    @EnumSource
    void noStackRepeatsAnEarlierWrite(Client client) {
        try (Rig rig = client.rig()) {
            for (List<Layer> stack : stacks()) {
                for (int below = 0; below < stack.size(); below++) {
                    List<Layer> above = stack.subList(below, stack.size());
                    if (above.stream().anyMatch(Layer::isRetryWhen)) {
                        continue;
                    }
                    for (String outcome : List.of("ok", "!io")) {
                        for (String refusal : List.of("!401", "!409")) {
                            Script earlier = rig.script(outcome);
                            Publisher<String> later =
                                    under(stack.subList(0, below), post(rig.script(refusal), rig), rig);

                            finish(
                                    under(
                                            above,
                                            post(earlier, rig).onErrorComplete().thenMany(later),
                                            rig),
                                    rig);

                            assertThat(earlier.attempts)
                                    .as("%s under %s, %s", outcome, above, stack)
                                    .hasSize(1);
                        }
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPollGoesOnAfterARefusalButNotAfterALostAnswer(Client client) {
        try (Rig rig = client.rig()) {
            Setup poll = new Setup(rig.policy().build()).retryingOn("wait"::equals);
            for (Layer layer : List.of(
                    Layer.REFRESH, Layer.CONFLICTS, Layer.REFRESH_BY_RETRY_WHEN, Layer.CONFLICTS_BY_RETRY_WHEN)) {
                String refusal = layer.name().startsWith("REFRESH") ? "!401" : "!409";
                Script healthy = rig.script(refusal, "wait .", refusal, "wait .", "ok .");
                Script lost = rig.script(refusal, "!io");

                rig.run(layer.around(post(healthy, rig), rig), poll);
                rig.run(Flux.from(layer.around(post(lost, rig), rig)).onErrorReturn("wait"), poll);

                assertThat(healthy.attempts).as("%s", layer).hasSize(5);
                assertThat(lost.attempts).as("%s", layer).hasSize(2);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void anOuterLayerOutlastsTheFailedRefreshOfARefusedWrite(Client client) {
        try (Rig rig = client.rig()) {
            Script network = rig.script("!401", "!401", "ok");
            Publisher<String> call = rig.surface.retry(
                    post(network, rig), new Setup(rig.policy().build()).refresh(rig.script("!io", ".")));

            assertThat(rig.run(call, rig.policy().outlastInnerRetries(true))).isEqualTo(rig.success(100, "ok"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aConsumerWhoseIdleTimeoutComesRightAfterARefusalReconnects(Client client) {
        try (Rig rig = client.rig()) {
            Script network = rig.script("+450 !409", "ok");
            Publisher<String> handled = Flux.from(Layer.ONE_CONFLICT.around(post(network, rig), rig))
                    .onErrorResume(error -> Flux.never());
            Script other = rig.script("ok");
            RetryPolicy policy = RetryPolicy.reconnecting()
                    .backoff(Backoff.fixed(ofSeconds(1)))
                    .idleTimeout(ofMillis(1500))
                    .build();

            finish(consume(message -> post(other, rig).thenMany(handled), new Setup(policy), rig), rig);

            assertThat(network.attempts).hasSize(2);
        }
    }

    /** As when {@code usingWhen} cannot release a lock. */
    @ParameterizedTest
    @EnumSource
    void aRefusedCleanUpDoesNotSpeakForTheWriteWhoseErrorItSuppresses(Client client) {
        try (Rig rig = client.rig()) {
            Script lost = rig.script("!io");
            Flux<String> call = post(lost, rig)
                    .onErrorResume(first -> send(Kind.GET, rig.script("+10 !401"), rig)
                            .doOnError(second -> second.addSuppressed(first)));

            finish(Layer.REFRESH.around(call, rig), rig);
            assertThat(lost.attempts).hasSize(1);

            finish(
                    consume(
                            message -> call,
                            new Setup(RetryPolicy.reconnecting().build()).refresh(rig.script(".")),
                            rig),
                    rig);
            assertThat(lost.attempts).hasSize(2);

            Script sameStatus = rig.script("!500");
            rig.run(
                    post(sameStatus, rig)
                            .onErrorResume(first -> send(Kind.GET, rig.script("+10 !500"), rig)
                                    .doOnError(second -> second.addSuppressed(first))),
                    rig.policy().alsoRetry(RetryRule.onStatus(500).hadNoEffect()));
            assertThat(sameStatus.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRefusalThatWaitedForAHandledWriteDoesNotSpeakForIt(Client client) {
        try (Rig rig = client.rig()) {
            RetryPolicy.Builder busy = rig.policy()
                    .alsoRetry(RetryRule.on(IllegalStateException.class).hadNoEffect());
            Script besideRequest = rig.script("+20 !io");
            Script besideOther = rig.script("+20 !io");

            finish(
                    Layer.REFRESH.around(
                            Flux.mergeDelayError(
                                    2,
                                    send(Kind.GET, rig.script("+10 !401"), rig),
                                    post(besideRequest, rig).onErrorComplete()),
                            rig),
                    rig);
            rig.run(
                    Flux.mergeDelayError(
                            2,
                            Layer.ONE_ATTEMPT.around(rig.script("+10 !bug"), rig),
                            post(besideOther, rig).onErrorComplete()),
                    busy);

            assertThat(besideRequest.attempts).hasSize(1);
            assertThat(besideOther.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRefusalDoesNotSpeakForTheRepeatThatATimeoutCut(Client client) {
        try (Rig rig = client.rig()) {
            Setup limited = new Setup(rig.policy().totalTimeout(ofSeconds(1)).build()).refresh(rig.script("."));
            Script write = rig.script("!401", "");
            Script read = rig.script("!401", "", "ok");

            rig.run(
                    client.call(Kind.POST, write, limited, rig.failures),
                    new Setup(RetryPolicy.bulk().build()).refresh(rig.script(".")));
            rig.run(client.call(Kind.GET, read, limited, rig.failures), RetryPolicy.bulk());

            assertThat(write.attempts).hasSize(2);
            assertThat(read.attempts).hasSize(3);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRuleSpeaksForAWriteWhoseErrorChangesThreads(Client client) {
        try (Rig rig = client.rig()) {
            Script network = rig.script("!401", "ok");
            Flux<String> hop = Flux.from(rig.script("+10 ."));

            finish(
                    Layer.REFRESH.around(
                            post(network, rig).onErrorResume(error -> hop.thenMany(Flux.error(error))), rig),
                    rig);

            assertThat(network.attempts).hasSize(2);
        }
    }

    /** Without an HTTP status, only the timeout shows that the rule has read an earlier failure. */
    @OnSurfaces(Trait.TRANSFORMER)
    void aRuleDoesNotSpeakForAWriteWhoseTimeoutCitesARefusal(Rig rig) {
        RetryRule busy = RetryRule.on(IllegalStateException.class).hadNoEffect();
        Script write = rig.script("!bug", "");
        RetryPolicy inner = rig.policy()
                .idempotency(Idempotency.NEVER)
                .alsoRetry(busy)
                .totalTimeout(ofSeconds(1))
                .build();

        rig.run(rig.surface.retry(write, inner), RetryPolicy.bulk().alsoRetry(busy));

        assertThat(write.attempts).hasSize(2);
    }

    @Test
    void aReadThatWasRetriedDoesNotEndAPoll() {
        try (Rig rig = Client.FILTER.rig()) {
            Script network = rig.script("!503", "wait", "ok");
            Publisher<String> write = Layer.ONE_WRITE.around(send(Kind.KEYED_POST, network, rig), rig);

            rig.run(write, new Setup(rig.policy().build()).retryingOn("wait"::equals));

            assertThat(network.attempts).hasSize(3);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRefusedWriteDoesNotMakeAStreamsOpeningWriteOneOfSeveral(Client client) {
        try (Rig rig = client.rig()) {
            Script submit = rig.script("ok");
            Flux<String> opening = post(submit, rig).ignoreElements().concatWith(post(rig.script("!401", "ok"), rig));

            finish(
                    rig.streams()
                            .retry(opening, new Setup(RetryPolicy.reconnecting().build()).refresh(rig.script("."))),
                    rig);

            assertThat(submit.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void norDoesARetryWhenThatSaysNever(Client client) {
        try (Rig rig = client.rig()) {
            for (String answer : List.of("+10 ok", "+10 !io")) {
                Script submit = rig.script(answer);
                Publisher<String> opening = retryWhen(rig)
                        .retry(
                                post(submit, rig),
                                rig.policy().idempotency(Idempotency.NEVER).build());

                finish(
                        rig.streams()
                                .retry(
                                        Flux.from(opening).onErrorComplete().thenMany(rig.script("a +100 !io2", "b .")),
                                        RetryPolicy.reconnecting().build()),
                        rig);

                assertThat(submit.attempts).hasSize(1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPollDoesNotRepeatAWriteBesideARequestThatFailed(Client client) {
        try (Rig rig = client.rig()) {
            for (Publisher<String> check : List.of(
                    send(Kind.GET, rig.script("!404"), rig),
                    Layer.ONE_ATTEMPT.around(send(Kind.GET, rig.script("!404"), rig), rig),
                    post(rig.script("!429,x-should-retry=false"), rig),
                    Layer.ONE_CONFLICT.around(post(rig.script("!409"), rig), rig))) {
                Script submit = rig.script("ok");

                rig.run(
                        post(submit, rig).thenMany(check).onErrorReturn("wait"),
                        new Setup(rig.policy().build()).retryingOn("wait"::equals));

                assertThat(submit.attempts).hasSize(1);
            }
        }
    }

    @Test
    void butARuleSpeaksForAWriteWhoseErrorHandlerThrew() {
        try (Rig rig = Client.FILTER.rig()) {
            Flux<String> call = post(rig.script("!409", "ok"), rig).doOnError(error -> {
                throw new IllegalStateException();
            });

            assertThat(rig.run(
                            call,
                            rig.policy()
                                    .alsoRetry(RetryRule.on(IllegalStateException.class)
                                            .hadNoEffect())))
                    .isEqualTo(rig.success(100, "ok"));
        }
    }

    @Test
    void aRuleForTimeoutsDoesNotSpeakForAWriteThatFailedJustBeforeInAMiddleLayer() {
        try (Rig rig = Client.FILTER.rig()) {
            Script lost = rig.script("+990 !io");
            Publisher<String> middle = rig.surface.retry(
                    post(lost, rig).onErrorResume(error -> Flux.never()),
                    rig.policy().maxAttempts(1).attemptTimeout(ofSeconds(1)).build());

            rig.run(
                    middle,
                    rig.policy().alsoRetry(RetryRule.on(TimeoutException.class).hadNoEffect()));

            assertThat(lost.attempts).hasSize(1);
        }
    }

    @Test
    void aWriteThatOnlyItsErrorShowsIsNotTakenForAnEarlierOne() {
        try (Rig rig = Client.ADAPTER.rig()) {
            Script lost = rig.script("!io");
            Flux<String> afterAHop = Flux.from(rig.script("+10 .")).thenMany(post(rig.script("!401"), rig));

            finish(Layer.REFRESH.around(post(lost, rig).onErrorComplete().thenMany(afterAHop), rig), rig);

            assertThat(lost.attempts).hasSize(1);
        }
    }

    @Test
    void theRuleOfACallThatAHandlerFailsDoesNotSpeakForTheWrite() {
        try (Rig rig = Client.ADAPTER.rig()) {
            Remote unrelated = new Remote();
            rig.subscribe(Layer.CONFLICTS_BY_RETRY_WHEN.around(unrelated, rig), 1);
            Script lost = rig.script("+10 !io");

            rig.run(post(lost, rig).doOnError(error -> unrelated.latest().fail(rig.failures.get("409"))), rig.policy());

            assertThat(lost.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRuleStillSpeaksForAWriteWhoseErrorWasReplacedBelowARetryWhen(Client client) {
        try (Rig rig = client.rig()) {
            Flux<String> call = post(rig.script("!409", "ok"), rig).onErrorMap(error -> new IllegalStateException());

            assertThat(rig.run(
                            Layer.REFRESH_BY_RETRY_WHEN.around(call, rig),
                            rig.policy()
                                    .alsoRetry(RetryRule.on(IllegalStateException.class)
                                            .hadNoEffect())))
                    .isEqualTo(rig.success(100, "ok"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void orForOneWhoseOwnRetryWasRefused(Client client) {
        try (Rig rig = client.rig()) {
            RetryPolicy inner = rig.policy().idempotency(Idempotency.ALWAYS).build();
            Publisher<String> call = client.call(Kind.POST, rig.script("!503", "ok"), new Setup(inner), rig.failures);

            Probe probe = rig.start(
                    call,
                    rig.policy()
                            .outlastInnerRetries(true)
                            .alsoRetry(RetryRule.onStatus(503).hadNoEffect()));
            rig.advance(50);
            inner.disableRetries();
            rig.runOut();

            assertThat(probe.signals()).isEqualTo(rig.success(150, "ok"));
        }
    }
}

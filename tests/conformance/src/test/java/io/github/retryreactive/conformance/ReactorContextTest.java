package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** What only Reactor has: the Context, and the hooks that live in it. */
class ReactorContextTest {

    @OnSurfaces(REACTOR)
    void everyAttemptAndHookReadsTheContextAndAnAttemptKnowsItsNumber(Rig rig) {
        List<String> seen = new ArrayList<>();
        Flux<String> source = Flux.deferContextual(context -> {
            seen.add(context.get("user") + " " + ReactorRetry.attempt(context));
            return Flux.error(new IOException());
        });
        Setup setup = new Setup(rig.policy().maxAttempts(3).build())
                .beforeRetry(
                        event -> Mono.deferContextual(context -> Mono.just(seen.add("hook " + context.get("user")))));

        rig.subscribe(Flux.from(rig.surface.retry(source, setup)).contextWrite(Context.of("user", "u1")), 1);
        rig.runOut();

        assertThat(seen).containsExactly("u1 1", "hook u1", "u1 2", "hook u1", "u1 3");
    }

    @OnSurfaces({REACTOR, TRANSFORMER})
    void anAttemptUnderTwoLayersSeesTheNearestOnesNumber(Rig rig) {
        List<Integer> seen = new ArrayList<>();
        Flux<String> source = Flux.deferContextual(context -> {
            seen.add(ReactorRetry.attempt(context));
            return seen.size() % 2 == 1 ? Flux.error(new IOException()) : Flux.empty();
        });
        RetryPolicy.Builder twice = rig.policy().maxAttempts(2);

        rig.run(Flux.from(rig.surface.retry(source, twice.build())).concatWith(Flux.error(new IOException())), twice);

        assertThat(seen).containsExactly(1, 2, 1, 2);
    }

    @OnSurfaces(REACTOR)
    void theSourcesOwnDiscardsReachTheSubscribersHookOnEveryAttempt(Rig rig) {
        Flux<String> source = Flux.from(rig.script("a !io", "b .")).filter(item -> false);

        Probe probe = rig.start(source, rig.policy());
        rig.runOut();

        assertThat(probe.discarded()).containsExactly("a", "b");
    }

    @OnSurfaces(REACTOR)
    void aSequenceEndsWhenRetriesRunOutAboveOnErrorContinue(Rig rig) {
        Setup setup = new Setup(rig.policy().build()).beforeRetry(event -> Mono.empty());
        Flux<String> call =
                Flux.from(rig.surface.retry(rig.script("!io"), setup)).onErrorContinue((error, item) -> {});

        Probe probe = rig.subscribe(call, 1);
        rig.runOut();

        assertThat(probe.signals()).containsExactly("300 !io");
    }

    /** Otherwise a token refresh that failed in a {@code map} would pass for one that worked. */
    @OnSurfaces(REACTOR)
    void onErrorContinueDownstreamDoesNotHideAFailedBeforeRetry(Rig rig) {
        Setup setup = new Setup(rig.policy().build())
                .beforeRetry(event -> Flux.just("a", "b").map(Integer::valueOf));
        Flux<String> call =
                Flux.from(rig.surface.retry(rig.script("!io"), setup)).onErrorContinue((error, item) -> {});

        Probe probe = rig.subscribe(call, 1);
        rig.runOut();

        assertThat(probe.signals()).containsExactly("100 !CALLBACK_FAILED(1)<io+NumberFormatException");
    }
}

package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.STREAM;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.StopReason;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.util.retry.Retry;

/** What a failing service receives, and what a budget is charged. */
class BudgetTest {

    @OnSurfaces
    void withoutABudgetAThousandCallsMakeFourThousandRequests(Rig rig) {
        assertThat(requestsFor(1000, rig, RetryPolicy.builder().build())).isEqualTo(4000);
    }

    @OnSurfaces
    void aTenPercentBudgetHoldsThemTo1109(Rig rig) {
        RetryPolicy policy =
                RetryPolicy.builder().budget(RetryBudget.ratio(0.1, 10)).build();

        assertThat(requestsFor(1000, rig, policy)).isEqualTo(1109);
    }

    @Test
    void oneBudgetHoldsBothLibrariesTo1109() {
        RetryBudget shared = RetryBudget.ratio(0.1, 10);
        Surface[] surfaces = Surface.values();
        int requests = 0;
        for (int call = 0; call < 1000; call++) {
            try (Rig rig = new Rig(surfaces[call % surfaces.length])) {
                requests +=
                        requestsFor(1, rig, RetryPolicy.builder().budget(shared).build());
            }
        }

        assertThat(requests).isEqualTo(1109);
    }

    /** A window would be emptied at each turn if the two libraries told different times. */
    @Test
    void bothLibrariesReadTheSameClockInProduction() {
        List<Long> readings = new ArrayList<>();
        RetryBudget clockWatcher = call -> {
            readings.add(call.nanoTime());
            return false;
        };
        RetryPolicy policy = RetryPolicy.builder().budget(clockWatcher).build();

        readings.add(System.nanoTime());
        for (Surface surface : Surface.values()) {
            surface.retry(Flux.error(new IOException()), policy).subscribe(Probe.untimed(1));
        }
        readings.add(System.nanoTime());

        assertThat(readings).hasSize(Surface.values().length + 2).isSorted();
    }

    private static int requestsFor(int calls, Rig rig, RetryPolicy policy) {
        Script service = rig.script("!503");
        for (int i = 0; i < calls; i++) {
            assertThat(rig.run(service, new Setup(policy)))
                    .singleElement()
                    .asString()
                    .endsWith(" !503");
        }
        return service.attempts.size();
    }

    @OnSurfaces
    void anEmptyBudgetLeavesBothTheStatusAndTheReasonReadable(Rig rig) {
        List<RetryEvent> events = new ArrayList<>();
        RetryPolicy.Builder policy =
                rig.policy().budget(RetryBudget.ratio(0, 1)).wrapFinalError();
        rig.run(rig.script("!503", "ok ."), policy);
        Script source = rig.script("!503");

        List<String> signals = rig.run(source, policy.name("forecast").listener(events::add));

        assertThat(source.attempts).hasSize(1);
        assertThat(signals).containsExactly(source.attempts.get(0) + " !BUDGET_EXHAUSTED(1)<503");
        assertThat(events).singleElement().satisfies(event -> {
            assertThat(event.policyName()).isEqualTo("forecast");
            assertThat(event.status()).hasValue(503);
            assertThat(event.stopReason()).contains(StopReason.BUDGET_EXHAUSTED);
        });
    }

    @OnSurfaces
    void aCallThatStopsForAnotherReasonPaysNothing(Rig rig) {
        for (RetryBudget budget : List.of(RetryBudget.ratio(0, 1), RetryBudget.window(0, 1, ofSeconds(1)))) {
            rig.start(rig.script("!io"), rig.policy().budget(budget).maxAttempts(1));
            rig.start(rig.script("!io"), rig.policy().budget(budget).maxElapsed(ofMillis(50)));
            rig.start(rig.script("!bug"), rig.policy().budget(budget));
            Script source = rig.script("!io");

            rig.run(source, rig.policy().budget(budget));

            assertThat(source.attempts).as("%s", budget).hasSize(2);
        }
    }

    @OnSurfaces(STREAM)
    void aStreamEarnsOnceHoweverManyItemsItHas(Rig rig) {
        RetryPolicy.Builder policy = rig.policy().unlimitedAttempts();
        RetryBudget budget = RetryBudget.ratio(0.2, 100);
        rig.run(rig.script("!io"), policy.budget(budget));
        assertThat(budget.balance()).hasValue(0);

        for (int i = 0; i < 50; i++) {
            rig.run(rig.script("a ".repeat(100) + "."), policy);
        }

        assertThat(budget.balance()).hasValue(10);
    }

    @OnSurfaces
    void aHundredThreadsFailingAtOnceShareExactlyTheBurst(Rig rig) throws InterruptedException {
        AtomicInteger retries = new AtomicInteger();
        Setup setup = new Setup(
                        RetryPolicy.builder().budget(RetryBudget.ratio(0.1, 10)).build())
                .scheduler((task, nanos) -> {
                    retries.incrementAndGet();
                    return () -> {};
                });
        Remote source = new Remote();
        CountDownLatch go = new CountDownLatch(1);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            rig.start(source, setup);
            Remote.Line line = source.latest();
            threads.add(new Thread(() -> {
                try {
                    go.await();
                    line.fail(new IOException());
                } catch (InterruptedException stopped) {
                    Thread.currentThread().interrupt();
                }
            }));
        }

        threads.forEach(Thread::start);
        go.countDown();
        for (Thread thread : threads) {
            thread.join();
        }

        assertThat(retries).hasValue(10);
    }

    @OnSurfaces
    void nestedLayersDoNotMultiply(Rig rig) {
        assertThat(requestsThrough(3, rig, RetryPolicy.builder().maxAttempts(4)))
                .isEqualTo(4);
        assertThat(requestsThrough(5, rig, RetryPolicy.builder().maxAttempts(3)))
                .isEqualTo(3);
        assertThat(requestsThrough(3, rig, RetryPolicy.builder().maxAttempts(4).wrapFinalError()))
                .isEqualTo(4);
        assertThat(requestsThrough(5, rig, RetryPolicy.builder().maxAttempts(3).wrapFinalError()))
                .isEqualTo(3);
    }

    private static int requestsThrough(int layers, Rig rig, RetryPolicy.Builder policy) {
        Script service = rig.script("!io");
        Publisher<String> inner = service;
        for (int layer = 1; layer < layers; layer++) {
            inner = rig.surface.retry(inner, policy.build());
        }
        assertThat(rig.run(inner, policy)).singleElement().asString().endsWith("io");
        return service.attempts.size();
    }

    @OnSurfaces
    void whatReactorsOwnRetryGaveUpOnIsNotRetried(Rig rig) {
        Script service = rig.script("!io");

        rig.run(Flux.from(service).retryWhen(Retry.max(2)), rig.policy().retryOnly(RetryRule.when(error -> true)));

        assertThat(service.attempts).hasSize(3);
    }
}

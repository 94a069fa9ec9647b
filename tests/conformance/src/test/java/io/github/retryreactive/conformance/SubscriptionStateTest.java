package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Each subscription has its own count and clock, and odd errors and callbacks do not upset them. */
class SubscriptionStateTest {

    @OnSurfaces
    void onePipelineGivesEachSubscriptionItsOwnAttemptsAndClock(Rig rig) {
        Script source = rig.script("!io");
        Publisher<String> pipeline = rig.surface.retry(
                source, rig.policy().maxAttempts(3).maxElapsed(ofMillis(250)).build());

        for (int i = 0; i < 3; i++) {
            rig.advance(1000);
            rig.subscribe(pipeline, 1);
        }
        rig.advance(1000);
        assertThat(source.attempts).containsExactly(1000L, 1100L, 1200L, 2000L, 2100L, 2200L, 3000L, 3100L, 3200L);

        List<Probe> atOnce =
                Stream.generate(() -> rig.subscribe(pipeline, 1)).limit(100).toList();
        rig.runOut();
        assertThat(source.attempts).hasSize(9 + 300);
        assertThat(atOnce).allSatisfy(probe -> assertThat(probe.signals()).containsExactly("4200 !io"));
    }

    @OnSurfaces
    void eventsCarryTheElapsedTime(Rig rig) {
        List<Long> elapsed = new ArrayList<>();
        rig.advance(5000);

        rig.run(
                rig.script("+30 !io"),
                rig.policy()
                        .maxAttempts(3)
                        .listener(event -> elapsed.add(event.elapsed().toMillis())));

        assertThat(elapsed).containsExactly(30L, 160L, 290L);
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aStreamUnderResetSurvivesEveryBurstAndStartsEachFromTheBaseDelay(Rig rig) {
        Script source = rig.script("!io", "!io", "a !io", "!io", "b !io", "!io", "c !io", "!io", "d !io", "!io", "e .");

        List<String> signals = rig.run(
                source,
                rig.policy()
                        .afterItem(AfterItem.RESET)
                        .maxAttempts(3)
                        .backoff(Backoff.exponential(ofMillis(100), ofSeconds(10))));

        assertThat(source.attempts).containsExactly(0L, 100L, 300L, 400L, 600L, 700L, 900L, 1000L, 1200L, 1300L, 1500L);
        assertThat(signals).containsExactly("300 a", "600 b", "900 c", "1200 d", "1500 e", "1500 .");
    }

    @OnSurfaces
    void anIoErrorThreeCausesDeepIsRetried(Rig rig) {
        rig.failures.define(
                "deep", new RuntimeException(new IllegalStateException(new RuntimeException(new IOException()))));

        assertThat(rig.run(rig.script("!deep", "ok ."), rig.policy())).isEqualTo(rig.success(100, "ok"));
    }

    @OnSurfaces
    void aCauseChainThatLoopsDoesNotHang(Rig rig) {
        rig.failures.define("ioLoop", loopThrough(new IOException()));
        rig.failures.define("bugLoop", loopThrough(new IllegalStateException()));
        List<String> log = new ArrayList<>();

        List<String> signals =
                rig.run(rig.script("!ioLoop", "!bugLoop"), rig.policy().listener(RetryListener.logging(log::add)));

        assertThat(signals).containsExactly("100 !bugLoop");
        assertThat(log).hasSize(2);
    }

    private static Throwable loopThrough(Throwable link) {
        Throwable outer = new RuntimeException("outer", link);
        link.initCause(outer);
        return outer;
    }

    @OnSurfaces
    void aListenerThatThrowsChangesNoOutcomeAndSilencesNoOther(Rig rig) {
        List<String> heard = new ArrayList<>();
        RetryPolicy.Builder policy = rig.policy()
                .listener(event -> {
                    throw new AssertionError("broken");
                })
                .listener(event -> heard.add(rig.now() + " " + rig.describe(event)));
        List<String> logged = new ArrayList<>();
        Logger logger = Logger.getLogger("io.github.retryreactive");
        logger.setFilter(line -> !logged.add(line.getMessage()));
        try {
            assertThat(rig.run(rig.script("!io", "ok ."), policy)).isEqualTo(rig.success(100, "ok"));
            assertThat(rig.start(rig.script("!bug"), policy).signals()).containsExactly(rig.now() + " !bug");
        } finally {
            logger.setFilter(null);
        }

        assertThat(heard).isEqualTo(rig.events);
        assertThat(logged).hasSameSizeAs(heard).allMatch(line -> line.contains("AssertionError"));
    }

    /** The report of a listener that threw goes to the same log, and fails in the same way. */
    @OnSurfaces
    void aLogThatThrowsChangesNoOutcome(Rig rig) {
        RetryPolicy.Builder policy = rig.policy().listener(RetryListener.logging());
        Logger logger = Logger.getLogger("io.github.retryreactive");
        logger.setFilter(line -> {
            throw new IllegalStateException("The disk is full");
        });
        try {
            assertThat(rig.run(rig.script("!io", "!bug"), policy)).containsExactly("100 !bug");
        } finally {
            logger.setFilter(null);
        }
    }

    @OnSurfaces
    void beforeRetryRunsOnlyForRetriesAndGetsTheirEvent(Rig rig) {
        List<String> seen = new ArrayList<>();
        Setup setup = new Setup(rig.policy().maxAttempts(3).build()).beforeRetry(event -> {
            seen.add(rig.now() + " " + rig.describe(event));
            return Flux.empty();
        });

        rig.run(rig.script("!io1", "!io2", "!io3"), setup);

        assertThat(seen).containsExactly("100 RETRY#1 io1 100", "200 RETRY#2 io2 100");
    }

    @OnSurfaces
    void aBeforeRetryThatReturnsNullEndsTheCall(Rig rig) {
        Setup setup = new Setup(rig.policy().build()).beforeRetry(event -> null);

        assertThat(rig.run(rig.script("!io"), setup))
                .containsExactly("100 !CALLBACK_FAILED(1)<io+NullPointerException");
    }
}

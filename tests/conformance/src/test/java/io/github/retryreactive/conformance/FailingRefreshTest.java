package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.RefreshTest.refreshing;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;

/** Retries spare a token server that is down. */
class FailingRefreshTest {
    @OnSurfaces(TRANSFORMER)
    void aBatchsRetriesAskADeadTokenServerOnceASecondOrWhenItSaidTo(Rig rig) {
        Script dead = rig.script("+2 !refused");
        Script busy = rig.script("+2 !POST:503,Retry-After=60");
        RetryPolicy.Builder batch = rig.policy()
                .maxAttempts(10)
                .backoff(Backoff.fullJitter(ofSeconds(1), ofSeconds(10)))
                .random(new SplittableRandom(1)::nextDouble)
                .outlastInnerRetries(true);

        for (int call = 0; call < 200; call++) {
            rig.start(rig.script("!401"), refreshing(batch, dead));
            rig.start(rig.script("!401"), refreshing(batch, busy));
        }
        rig.advance(300_000);

        assertThat(gaps(dead).skip(1)).isNotEmpty().allMatch(gap -> gap >= 1000);
        assertThat(gaps(busy)).isNotEmpty().allMatch(gap -> gap >= 60_000);
    }

    private static Stream<Long> gaps(Script script) {
        return IntStream.range(1, script.attempts.size())
                .mapToObj(at -> script.attempts.get(at) - script.attempts.get(at - 1));
    }

    @ParameterizedTest
    @EnumSource
    void soDoStreamsThatEmitBeforeTheyAreRefused(Client client) {
        try (Rig rig = client.rig()) {
            Script dead = rig.script("+2 !refused");
            Script busy = rig.script("+2 !POST:503,Retry-After=5");
            RetryPolicy.Builder consumer = RetryPolicy.reconnecting().random(new SplittableRandom(1)::nextDouble);

            for (int stream = 0; stream < 200; stream++) {
                rig.subscribe(
                        rig.streams().retry(rig.script("hello +5 !401"), refreshing(consumer, dead)), Long.MAX_VALUE);
                rig.subscribe(
                        rig.streams().retry(rig.script("hello +5 !401"), refreshing(consumer, busy)), Long.MAX_VALUE);
            }
            rig.advance(20_000);

            assertThat(gaps(dead).skip(1)).isNotEmpty().allMatch(gap -> gap >= 1000);
            assertThat(gaps(busy)).isNotEmpty().allMatch(gap -> gap >= 5000);
        }
    }

    @OnSurfaces(TRANSFORMER)
    void aRetryAfterCountsFromTheAnswerThatAskedForIt(Rig rig) {
        Script refresh = rig.script("!io", "!io", "+500 !POST:503,Retry-After=2");
        failTwice(rig, refresh);

        for (int call = 0; call < 40; call++) {
            startRetry(rig, refreshing(rig.policy(), refresh));
            rig.advance(100);
        }

        assertThat(refresh.attempts).containsExactly(0L, 10L, 1010L, 3520L);
    }

    @OnSurfaces
    void aRefreshThatWasHeldBackStillHasItsMinute(Rig rig) {
        Script refresh = rig.script("!io", "!io", "+59500 .");
        failTwice(rig, refresh);

        Probe call = startRetry(rig, refreshing(rig.policy(), refresh));
        rig.advance(100_000);

        assertThat(call.signals()).isEqualTo(rig.success(60_510, "ok"));
    }

    /** Only on Reactor, because a scheduler of one's own runs on the real clock in RxJava. */
    @Test
    void aLateTimerDoesNotShortenTheNextRest() {
        try (Rig rig = Client.FILTER.rig()) {
            Script refresh = rig.script("!io");
            failTwice(rig, refresh);
            Timers late = (task, nanos) -> rig.after(nanos / 1_000_000 + (nanos > 500_000_000 ? 800 : 0), task);

            startRetry(rig, refreshing(rig.policy(), refresh).scheduler(Timers.on(rig, late)));
            rig.advance(1800);
            startRetry(rig, refreshing(rig.policy(), refresh));
            rig.advance(5000);

            assertThat(refresh.attempts).containsExactly(0L, 10L, 1810L, 2810L);
        }
    }

    @Test
    void anErrorWhoseRetryAfterCannotBeReadStillEndsTheWait() {
        Throwable unreadable = new WebClientResponseException(503, "Busy", null, null, null) {
            @Override
            public HttpHeaders getHeaders() {
                throw new IllegalStateException("No headers");
            }
        };
        try (Rig rig = Client.FILTER.rig()) {
            assertThat(rig.run(rig.script("!401"), refreshing(rig.policy(), Mono.error(unreadable))))
                    .singleElement()
                    .asString()
                    .startsWith("0 !");
        }
    }

    private static void failTwice(Rig rig, Script refresh) {
        for (int call = 0; call < 2; call++) {
            rig.start(rig.script("!401"), refreshing(rig.policy(), refresh));
            rig.advance(10);
        }
    }

    /** Starts a call whose second attempt is refused, 100 ms from now. */
    private static Probe startRetry(Rig rig, Setup setup) {
        return rig.start(rig.script("!503", "!401", "ok ."), setup);
    }
}

package io.github.retryreactive;

import static io.github.retryreactive.Moment.atMillis;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.http.RateLimit;
import io.github.retryreactive.internal.pacer.Failure;
import io.github.retryreactive.internal.pacer.Line;
import io.github.retryreactive.internal.pacer.Turn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The line by itself. {@code PacingTest} in the conformance suite runs it through both libraries. */
class PacerTest {
    private static final long SECOND = 1_000_000_000L;

    private final List<String> woken = new ArrayList<>();

    private Turn join(Pacer pacer, String name, long millis) {
        return Turns.join(pacer, atMillis(millis), 1, 10, () -> woken.add(name));
    }

    private Turn start(Pacer pacer, long millis) {
        Turn turn = join(pacer, "", millis);
        assertThat(turn.poll(atMillis(millis))).isEqualTo(Turn.GO);
        return turn;
    }

    @Test
    void impossibleLimitsAreRefusedByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Pacer.builder().maxRate(0, ofSeconds(1)))
                .withMessage("maxRate must be 1 or more, but was 0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Pacer.builder().maxRate(1, Duration.ZERO))
                .withMessageContaining("period must be positive");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Pacer.builder().maxConcurrency(0))
                .withMessageContaining("maxConcurrency");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Pacer.builder().maxWaiting(-1))
                .withMessageContaining("maxWaiting");
    }

    @Test
    void aHealthyCallReadsNoClockAndDrawsNoRandomNumber() {
        CallContext untouchable = new CallContext() {
            @Override
            public long nanoTime() {
                throw new AssertionError("read the clock");
            }

            @Override
            public double random() {
                throw new AssertionError("drew a number");
            }
        };
        Pacer pacer = Pacer.adaptive();
        Turn failed = start(pacer, 0);
        failed.onFailure(Moment.ZERO, new Failure(Failure.Kind.ERROR, 0, 0, 0));
        failed.release(Moment.ZERO);
        for (int i = 0; i < 10; i++) {
            Turn turn = start(pacer, i);
            turn.onSuccess(atMillis(i), 0, Nanos.UNLIMITED);
            turn.release(atMillis(i));
        }

        Turn turn = Turns.join(pacer, untouchable, 1, 10, () -> {});
        assertThat(turn.poll(untouchable)).isEqualTo(Turn.GO);
        turn.onSuccess(untouchable, SECOND / 10, SECOND);
        turn.release(untouchable);
        assertThat(turn.wasPaced()).isFalse();
    }

    @Test
    void onlyTheNextCallHasATimerAndItPassesItOnWhenCancelled() {
        Pacer pacer = Pacer.builder().maxRate(1, ofSeconds(1)).build();
        start(pacer, 0);
        Turn first = join(pacer, "first", 0);
        Turn second = join(pacer, "second", 0);
        Turn third = join(pacer, "third", 0);
        assertThat(first.poll(Moment.ZERO)).isEqualTo(SECOND);
        assertThat(third.poll(Moment.ZERO)).isEqualTo(Turn.UNTIL_WOKEN);

        second.release(atMillis(100));
        assertThat(woken).isEmpty();
        first.release(atMillis(400));

        assertThat(woken).containsExactly("third");
        assertThat(third.poll(atMillis(400))).isEqualTo(ofMillis(600).toNanos());
    }

    @Test
    void noSpanOfOnePeriodHoldsMoreStartsThanTheLimitAndNoneWaitsNeedlessly() {
        Random random = new Random(1);
        for (int limit : new int[] {1, 3, 50}) {
            Pacer pacer = Pacer.builder().maxRate(limit, ofSeconds(1)).build();
            List<Long> starts = new ArrayList<>();
            long now = 0;
            for (int call = 0; call < 500; call++) {
                now += random.nextInt(10) == 0 ? random.nextInt(700) : 0;
                long allowed = call < limit ? now : Math.max(now, starts.get(call - limit) + 1_000);
                Turn turn = join(pacer, "", now);
                now += turn.poll(atMillis(now)) / 1_000_000;
                assertThat(turn.poll(atMillis(now))).isEqualTo(Turn.GO);
                assertThat(now).isEqualTo(allowed);
                starts.add(now);
            }
        }
    }

    @Test
    void aClockThatIsSetBackDoesNotLengthenAWait() {
        Pacer pacer = Pacer.builder().maxRate(1, ofSeconds(1)).build();
        start(pacer, 86_400_000);

        Turn turn = join(pacer, "", 0);

        assertThat(turn.poll(Moment.ZERO)).isEqualTo(SECOND);
        assertThat(turn.poll(atMillis(1_000))).isEqualTo(Turn.GO);
    }

    @Test
    void theLongestOfTwoPausesWinsButNoneExceedsAnHour() {
        Pacer pacer = Pacer.adaptive();
        List<Turn> sent = List.of(start(pacer, 0), start(pacer, 0), start(pacer, 0));
        sent.get(0).onFailure(Moment.ZERO, new Failure(Failure.Kind.RATE_LIMIT, 30 * SECOND, 0, 0));
        sent.get(1).onFailure(Moment.ZERO, new Failure(Failure.Kind.RATE_LIMIT, SECOND, 0, 0));
        Turn waiting = join(pacer, "", 0);
        assertThat(waiting.poll(Moment.ZERO)).isEqualTo(30 * SECOND);
        assertThat(pacer.status()).hasToString("paused, 1 waiting");

        sent.get(2).onFailure(Moment.ZERO, new Failure(Failure.Kind.RATE_LIMIT, Long.MAX_VALUE, 0, 0));

        assertThat(waiting.poll(Moment.ZERO)).isEqualTo(3_600 * SECOND);
    }

    @Test
    void attemptsThatTheServerHasNotAnsweredCountAgainstItsQuota() {
        Pacer pacer = Pacer.adaptive();
        Turn answered = start(pacer, 0);
        Turn slow = start(pacer, 0);
        answered.onQuota(Moment.ZERO, remainingFor10Seconds(2), null, Nanos.UNLIMITED);
        Turn last = start(pacer, 0);
        Turn waiting = join(pacer, "waiting", 0);
        slow.onQuota(Moment.ZERO, remainingFor10Seconds(1), null, Nanos.UNLIMITED);
        last.onQuota(Moment.ZERO, remainingFor10Seconds(0), null, Nanos.UNLIMITED);
        assertThat(waiting.poll(Moment.ZERO)).isEqualTo(10 * SECOND);

        // One attempt learns the size of the new quota before the others follow.
        Turn follower = join(pacer, "follower", 0);
        assertThat(waiting.poll(atMillis(10_000))).isEqualTo(Turn.GO);
        assertThat(follower.poll(atMillis(10_000))).isPositive();
        waiting.onQuota(atMillis(10_050), remainingFor10Seconds(2), null, Nanos.UNLIMITED);
        assertThat(follower.poll(atMillis(10_050))).isEqualTo(Turn.GO);
    }

    @Test
    void retriesAndFirstAttemptsTakeTurnsSoThatNeitherStarves() {
        Pacer pacer = Pacer.builder().maxConcurrency(1).build();
        Turn running = start(pacer, 0);
        List<Turn> retries = new ArrayList<>();
        List<Turn> firsts = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            retries.add(Turns.join(pacer, Moment.ZERO, 2, Line.UNLIMITED_ATTEMPTS, () -> woken.add("retry")));
        }
        for (int i = 0; i < 3; i++) {
            firsts.add(join(pacer, "first", 0));
        }

        for (int i = 0; i < 6; i++) {
            running.release(Moment.ZERO);
            running = (i % 2 == 0 ? retries : firsts).get(i / 2);
            assertThat(running.poll(Moment.ZERO)).isEqualTo(Turn.GO);
        }

        assertThat(woken).containsExactly("retry", "first", "retry", "first", "retry", "first");
    }

    @Test
    void aHedgeNeverWaitsAndNeverPassesTheLine() {
        Pacer pacer = Pacer.builder().maxConcurrency(1).build();
        Turn running = start(pacer, 0);
        assertThat(Turns.of(pacer, 1, 10, () -> {}).tryHedge(Moment.ZERO)).isNull();
        Turn waiting = join(pacer, "", 0);
        running.release(Moment.ZERO);
        assertThat(Turns.of(pacer, 1, 10, () -> {}).tryHedge(Moment.ZERO)).isNull();
        waiting.release(Moment.ZERO);
        assertThat(Turns.of(pacer, 1, 10, () -> {}).tryHedge(Moment.ZERO)).isNotNull();
    }

    private static RateLimit remainingFor10Seconds(int requests) {
        return RateLimit.tightest(HttpError.headers("RateLimit: a;r=" + requests + ";t=10"));
    }
}

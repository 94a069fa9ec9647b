package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.Turns;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.pacer.Failure.Kind;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutageTest {
    private static final long SECOND = 1_000_000_000;
    private static final long MINUTE = 60 * SECOND;

    private final Outage outage = new Outage();

    private void probeFails(long at, Kind kind) {
        outage.onProbe(at);
        outage.onFailure(at, new Failure(kind, 0, SECOND, 0), 0.5);
    }

    private static Turn call(long since, int attempt, int attemptsLeft, long patience) {
        Turn turn = Turns.of(Pacer.adaptive(), attempt, attemptsLeft, () -> {});
        turn.since = since;
        turn.deadline = Nanos.plus(since, patience);
        return turn;
    }

    private static Turn item(long since) {
        return call(since, 1, 10, Nanos.UNLIMITED);
    }

    @ParameterizedTest
    @CsvSource({"ERROR, 8, 2", "ERROR, 600, 20", "RATE_LIMIT, 600, 150", "RATE_LIMIT, 3600, 300"})
    void probesAreAQuarterOfTheOutageApartUpToALimit(Kind kind, long seconds, long gap) {
        long now = seconds * SECOND;
        probeFails(now, kind);

        assertThat(outage.dueAt(now, item(now))).isEqualTo(now + gap * SECOND);
    }

    @Test
    void aProbeGetsTimeToFailBeforeTheNextGoes() {
        probeFails(0, Kind.TIMEOUT);
        outage.onProbe(SECOND);

        assertThat(outage.dueAt(SECOND, item(0))).isEqualTo(3 * SECOND);
    }

    @Test
    void probesThatTakeMinutesToFailDoNotPileUp() {
        outage.onProbe(10 * MINUTE);
        outage.onFailure(10 * MINUTE, new Failure(Kind.TIMEOUT, 0, 8 * MINUTE, 0), 0.5);

        assertThat(outage.dueAt(10 * MINUTE, item(0))).isEqualTo(12 * MINUTE);
    }

    @Test
    void aCallThatComesAfterOthersGaveUpOnARateLimitWaitsForTheNextProbe() {
        outage.onFailure(70 * MINUTE, new Failure(Kind.RATE_LIMIT, SECOND, 0, 0), 0.5);
        assertThat(outage.turnsAway(70 * MINUTE, item(70 * MINUTE))).isTrue();

        assertThat(outage.turnsAway(71 * MINUTE, item(71 * MINUTE))).isFalse();
    }

    @Test
    void eachFurtherProbeThatDoesNotFailHalvesTheGap() {
        probeFails(10 * MINUTE, Kind.ERROR);
        IntStream.range(0, 3).forEach(i -> outage.onProbe(10 * MINUTE));

        assertThat(outage.gap(outage.longestGap())).isEqualTo(5 * SECOND);
    }

    @Test
    void aCallSavesItsLastAttemptsForLater() {
        probeFails(MINUTE, Kind.ERROR);

        assertThat(outage.dueAt(MINUTE, call(MINUTE, 9, 2, Nanos.UNLIMITED))).isEqualTo(5 * MINUTE);
        assertThat(outage.dueAt(MINUTE, call(MINUTE, 10, 1, Nanos.UNLIMITED))).isEqualTo(9 * MINUTE);
        assertThat(outage.dueAt(2 * MINUTE, call(2 * MINUTE, 10, 1, Nanos.UNLIMITED)))
                .isGreaterThan(10 * MINUTE);
    }

    @Test
    void aHurriedCallFailsAtOnceInALongOutageAndProbesOften() {
        probeFails(MINUTE, Kind.ERROR);
        Turn hurried = call(MINUTE, 1, 3, 3 * SECOND);

        assertThat(outage.turnsAway(MINUTE, hurried)).isTrue();
        assertThat(outage.dueAt(MINUTE, hurried)).isEqualTo(MINUTE + 3 * SECOND);
        assertThat(outage.turnsAway(MINUTE + 7 * SECOND, hurried)).isFalse();
        assertThat(outage.turnsAway(MINUTE, item(MINUTE))).isFalse();
    }

    @Test
    void afterSeventeenMinutesRetriesStopAndEachNewItemGetsOneAttempt() {
        long now = 17 * MINUTE;
        probeFails(now, Kind.ERROR);

        assertThat(outage.turnsAway(now, call(now, 2, 9, Nanos.UNLIMITED))).isTrue();
        assertThat(outage.turnsAway(now, call(now, 2, Line.UNLIMITED_ATTEMPTS, Nanos.UNLIMITED)))
                .isFalse();
        assertThat(outage.turnsAway(now, item(now))).isFalse();
        assertThat(outage.dueAt(now, item(now))).isZero();
    }

    @ParameterizedTest
    @CsvSource({"UNREACHABLE, 16, false", "UNREACHABLE, 17, true", "RATE_LIMIT, 69, false", "RATE_LIMIT, 70, true"})
    void aRetryStopsWaitingLaterForARateLimit(Kind kind, long minutes, boolean turnedAway) {
        probeFails(minutes * MINUTE, kind);

        assertThat(outage.turnsAway(minutes * MINUTE, call(0, 2, 9, Nanos.UNLIMITED)))
                .isEqualTo(turnedAway);
    }

    @Test
    void anItemFailsUntriedIfTheFailureCannotDependOnItAndNoProbeIsOut() {
        long now = 17 * MINUTE;
        probeFails(now, Kind.UNREACHABLE);
        assertThat(outage.turnsAway(now, item(now))).isTrue();

        outage.onProbe(now);

        assertThat(outage.turnsAway(now, item(now))).isFalse();
    }

    @Test
    void anOutageThatNobodyWatchedBeginsAgain() {
        probeFails(17 * MINUTE, Kind.UNREACHABLE);

        outage.onEmptyLine(20 * MINUTE);
        probeFails(20 * MINUTE, Kind.UNREACHABLE);

        assertThat(outage.turnsAway(20 * MINUTE, item(20 * MINUTE))).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "8, 41, ERROR, 0, true",
        "7, 41, ERROR, 0, false",
        "8, 40, ERROR, 0, false",
        "8, 41, ERROR, 1, false",
        "8, 41, TIMEOUT, 0, false"
    })
    void aServiceWasDownIfManyProbesMetPlainErrorsForOverFourRoundTrips(
            int probes, long length, Failure.Kind kind, long pause, boolean wasDown) {
        outage.onProbe(0);
        outage.begin(100, 100);
        for (int probe = 0; probe < probes; probe++) {
            outage.onProbe(100);
            outage.onFailure(100, new Failure(kind, pause, 0, 0), 0.5);
        }

        assertThat(outage.wasDown(100 + length, 10)).isEqualTo(wasDown);
    }
}

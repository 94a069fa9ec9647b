package io.github.retryreactive.internal.pacer;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.Pacer.State;
import io.github.retryreactive.Turns;
import io.github.retryreactive.internal.pacer.Failure.Kind;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The states, and the rules between the parts. */
class CongestionTest {
    private static final long SECOND = 1_000_000_000;

    private final Pacer pacer = Pacer.adaptive();
    private final Congestion congestion = new Congestion(0, 0);
    private long now;
    private int inFlight;

    private Turn newCall() {
        return Turns.of(pacer, 1, 10, () -> {});
    }

    private Turn start() {
        Turn turn = newCall();
        turn.since = now;
        turn.inFlight = ++inFlight;
        turn.number = congestion.onStart(now, inFlight, true);
        return turn;
    }

    private List<Turn> start(int attempts) {
        return Stream.generate(this::start).limit(attempts).toList();
    }

    private void succeed(Turn turn) {
        congestion.onSuccess(now, turn, now - turn.since, inFlight--, true);
    }

    private void fail(Turn turn, Kind kind) {
        long latency = now - turn.since;
        congestion.onFailure(now, turn, new Failure(kind, 0, latency, latency), inFlight--, 0.5);
    }

    private void failAfter(long time, int attempts, Kind kind) {
        List<Turn> turns = start(attempts);
        now += time;
        turns.forEach(turn -> fail(turn, kind));
    }

    private void succeedAfter(long time) {
        Turn turn = start();
        now += time;
        succeed(turn);
    }

    private void goThroughOutage(Kind kind) {
        failAfter(SECOND, 8, kind);
        succeedAfter(SECOND);
    }

    @Test
    void aBadItemsPauseHoldsEveryCallAlthoughNothingIsLearned() {
        now = SECOND;
        succeedAfter(SECOND);

        congestion.onFailure(
                now, Turns.of(pacer, 3, 8, () -> {}), new Failure(Kind.RATE_LIMIT, 5 * SECOND, 0, now), 1, 0.5);

        assertThat(congestion.state(now)).isEqualTo(State.PAUSED);
        assertThat(congestion.isQuiet(now + 5 * SECOND - 1)).isFalse();
        assertThat(congestion.isQuiet(now + 5 * SECOND)).isTrue();
    }

    @Test
    void aRunOfFailuresLeadsToProbingAndASuccessToPacing() {
        failAfter(SECOND, 7, Kind.ERROR);
        assertThat(congestion.state(now)).isEqualTo(State.HEALTHY);
        failAfter(SECOND, 1, Kind.ERROR);
        assertThat(congestion.state(now)).isEqualTo(State.PROBING);

        succeedAfter(SECOND);

        assertThat(congestion.state(now)).isEqualTo(State.PACING);
    }

    @ParameterizedTest
    @CsvSource({"2", "20"})
    void anAnswerFromBeforeTheTroubleDoesNotEndProbing(long seconds) {
        Turn earlier = start();
        failAfter(SECOND, 8, Kind.ERROR);

        now = seconds * SECOND;
        succeed(earlier);

        assertThat(congestion.state(now)).isEqualTo(State.PROBING);
    }

    @Test
    void probingReturnsWhenTheFirstAttemptAfterACutFailsToo() {
        goThroughOutage(Kind.ERROR);

        failAfter(SECOND, 1, Kind.ERROR);
        assertThat(congestion.state(now)).isEqualTo(State.PACING);
        failAfter(SECOND, 1, Kind.ERROR);

        assertThat(congestion.state(now)).isEqualTo(State.PROBING);
    }

    @ParameterizedTest
    @CsvSource({"1000, 4", "5, Infinity"})
    void anOutageIsFollowedByAWindowOnlyIfItsFailuresWereSlow(long millis, double window) {
        failAfter(millis * 1_000_000, 8, Kind.ERROR);
        succeedAfter(SECOND);

        assertThat(congestion.window.size()).isEqualTo(window);
    }

    @Test
    void aRefusalInACrowdShrinksTheWindowAndALoneOneCutsThePace() {
        goThroughOutage(Kind.RATE_LIMIT);
        List<Turn> crowd = start(4);
        double pace = congestion.perSecond(now);
        now += SECOND;

        fail(crowd.get(3), Kind.RATE_LIMIT);
        assertThat(congestion.window.size()).isEqualTo(3);
        assertThat(congestion.perSecond(now)).isEqualTo(pace);

        crowd.subList(0, 3).forEach(this::succeed);
        failAfter(SECOND, 1, Kind.RATE_LIMIT);
        assertThat(congestion.window.size()).isInfinite();
        assertThat(congestion.perSecond(now)).isLessThan(pace);
    }

    @Test
    void aRoundWhoseFirstRefusalCutThePaceSetsNoWindow() {
        goThroughOutage(Kind.RATE_LIMIT);
        failAfter(SECOND, 1, Kind.RATE_LIMIT);
        succeed(start(3).get(2));
        inFlight = 0;
        List<Turn> crowd = start(3);

        fail(crowd.get(0), Kind.RATE_LIMIT);
        fail(crowd.get(2), Kind.RATE_LIMIT);

        assertThat(congestion.window.size()).isInfinite();
    }

    @ParameterizedTest
    @CsvSource({"1, Infinity", "3, 2"})
    void aCallThatKeepsFailingIsABadItemAloneButNotInACrowd(int crowd, double window) {
        failAfter(0, 8, Kind.ERROR);
        succeedAfter(SECOND);
        succeedAfter(SECOND);
        double pace = congestion.perSecond(now);

        congestion.onFailure(now, Turns.of(pacer, 3, 8, () -> {}), new Failure(Kind.ERROR, 0, 0, now), crowd, 0.5);

        assertThat(congestion.window.size()).isEqualTo(window);
        assertThat(congestion.perSecond(now)).isEqualTo(pace);
    }

    @Test
    void aPlaceIsNotProvenByASuccessThatEndsInAPause() {
        goThroughOutage(Kind.RATE_LIMIT);
        List<Turn> crowd = start(4);
        now += SECOND;

        congestion.onFailure(now, crowd.get(0), new Failure(Kind.RATE_LIMIT, SECOND, SECOND, SECOND), inFlight--, 0.5);
        succeed(crowd.get(3));

        assertThat(congestion.window.isUnproven(3)).isTrue();
        assertThat(congestion.window.isUnproven(2)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"1, 500", "2, 250", "3, 125"})
    void aPlaceThatNoSuccessHasProvenIsTriedWellAfterTheLastStart(int attempts, long millis) {
        goThroughOutage(Kind.TIMEOUT);

        start(attempts);

        assertThat(congestion.dueAt(now, newCall(), inFlight)).isEqualTo(now + millis * 1_000_000);
    }

    @Test
    void aTimeoutCountsOnlyIfItsAttemptStartedAfterTheOutage() {
        Turn leftOver = start();
        goThroughOutage(Kind.TIMEOUT);
        // It started while the line was quiet, so it has no number.
        Turn later = newCall();
        later.since = now;
        inFlight++;
        start(3);
        now += SECOND;

        fail(leftOver, Kind.TIMEOUT);
        assertThat(congestion.window.size()).isEqualTo(5);
        fail(later, Kind.TIMEOUT);
        assertThat(congestion.window.size()).isEqualTo(3);
    }

    @Test
    void whenCutsDoNotHelpTheNewStartIsASlowOne() {
        goThroughOutage(Kind.TIMEOUT);
        failAfter(SECOND, 1, Kind.TIMEOUT);
        assertThat(congestion.window.size()).isOne();
        succeedAfter(SECOND);

        failAfter(SECOND, 1, Kind.TIMEOUT);

        assertThat(congestion.window.size()).isEqualTo(Window.FIRST);
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 10", "5, 1, 20", "3600, 1, 40", "120, 3, 480"})
    void aFullWindowOpensAfterFourSilentRoundTripsButOneLateAnswerIsNoRoundTrip(long latency, int times, long silence) {
        failAfter(latency * SECOND, 8, Kind.TIMEOUT);
        IntStream.range(0, times).forEach(i -> succeedAfter(latency * SECOND));
        start((int) congestion.window.size());

        assertThat(congestion.dueAt(now, newCall(), inFlight)).isEqualTo(now + silence * SECOND);

        now += silence * SECOND;
        start();
        assertThat(congestion.window.size()).isEqualTo(2 * inFlight);
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "10, 4"})
    void aWindowThatNobodyHasUsedForAWhileGrowsQuicklyAgain(long idle, int window) {
        goThroughOutage(Kind.TIMEOUT);
        failAfter(SECOND, 1, Kind.TIMEOUT);

        now += idle * SECOND;
        IntStream.range(0, 4).forEach(i -> succeedAfter(SECOND));

        assertThat(congestion.window.size()).isEqualTo(window);
    }
}

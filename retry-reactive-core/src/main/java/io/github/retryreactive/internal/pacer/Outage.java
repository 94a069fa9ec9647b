package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.internal.Nanos;

/** A time in which nothing succeeds: when to send the next probe, and who should stop waiting. Not thread-safe. */
final class Outage {
    private static final long SECOND = 1_000_000_000L;
    private static final long MINUTE = 60 * SECOND;
    private static final long LONGEST_GAP = 20 * SECOND;
    private static final int MANY_PROBES = 8;

    Failure cause = new Failure(Failure.Kind.ERROR, 0, 0, 0);

    private long since;
    private long failedAt;
    private long probedAt;
    private long probes;
    private int probesOut;
    private double jitter = 1;

    void begin(long firstFailureAt, long now) {
        since = firstFailureAt;
        probes = 0;
        probedAt = now;
    }

    void onFailure(long now, Failure failure, double draw) {
        cause = failure;
        failedAt = now;
        probesOut = 0;
        jitter = 0.75 + draw / 2;
    }

    void onProbe(long now) {
        probes++;
        probesOut = Math.min(probesOut + 1, Integer.SIZE);
        probedAt = now;
    }

    /** Returns true if many probes met plain errors for over four round trips, so the service was not just busy. */
    boolean wasDown(long until, long roundTrip) {
        return probes >= MANY_PROBES
                && until - since > 4 * roundTrip
                && cause.kind == Failure.Kind.ERROR
                && cause.pause == 0;
    }

    /** If no call has come for two minutes, nobody knows whether the service was away all that time. */
    void onEmptyLine(long now) {
        if (now - Math.max(failedAt + cause.pause, probedAt) > gap(longestGap()) + 2 * MINUTE) {
            since = now;
        }
    }

    /**
     * Gaps grow with the outage, so they add only a share to its length. A probe gets time to fail before the next goes. Each
     * one that does not fail halves the gap, since it may be a stream that has connected and has nothing to say.
     */
    long gap(long wanted) {
        // Probes that take long to fail would pile up, and could keep a slow service's queue full.
        long longest = Math.max(wanted, cause.latency / 4);
        boolean followsPause = cause.pause > 0 && probesOut == 0;
        long grown = followsPause ? 0 : Math.min((probedAt - since) / 4, longest) >> Math.max(0, probesOut - 1);
        // A probe tests one target, and any of them may be the first to return.
        return Math.max(grown / cause.targets, probesOut > 0 ? Math.min(2 * cause.latency, longest) : 0);
    }

    /** Returns when a call may probe. One that is running out of attempts saves them, so that they outlast the outage. */
    long dueAt(long now, Turn call) {
        if (outlasts(now, call) && (call.isRetry() || getsLastChance(call))) {
            return call.isRetry() ? Nanos.UNLIMITED : 0;
        }
        // The last attempt comes halfway to the horizon, which is past the ten minutes that bulk() promises.
        long horizon = Math.min(
                Math.min(call.deadline, since + patience() / 5 * 6) - call.since,
                16 * (call.since - since - cause.pause));
        boolean saves =
                call.isRetry() && call.mayGiveUp() && (cause.pause == 0 || cause.kind != Failure.Kind.RATE_LIMIT);
        long saved = saves ? Math.max(0, horizon) >> call.attemptsLeft : 0;
        return Math.max(probedAt + (long) (jitter * gap(longestGap(call))), call.since + saved);
    }

    /** Returns true if a call that cannot start now should stop waiting. */
    boolean turnsAway(long now, Turn call) {
        return outlasts(now, call) && !getsLastChance(call) && !(probesOut > 0 && isNewAndPatient(call));
    }

    /** The outage may be only a run of bad items, so a call that is in no hurry makes one attempt before it fails. */
    private boolean getsLastChance(Turn call) {
        return isNewAndPatient(call) && cause.mayDependOnItem();
    }

    private static boolean isNewAndPatient(Turn call) {
        return !call.isRetry() && call.patience() >= MINUTE;
    }

    private boolean outlasts(long now, Turn call) {
        // Do not give up on stale failures, because a probe is in flight.
        if (now - failedAt - cause.pause > 2 * Math.min(longestGap(call), LONGEST_GAP)) {
            return false;
        }
        // An outage that has already lasted longer than a call can wait is unlikely to end in time for it.
        return (!cause.isPushback() && call.since - since > Math.max(call.patience(), SECOND))
                || (call.mayGiveUp() && failedAt - since >= patience());
    }

    /** A rate limit may renew by the hour. */
    private long patience() {
        return cause.kind == Failure.Kind.RATE_LIMIT ? 70 * MINUTE : 17 * MINUTE;
    }

    long longestGap() {
        return cause.kind == Failure.Kind.RATE_LIMIT ? 5 * MINUTE : LONGEST_GAP;
    }

    /** A call that cannot wait long needs news of a recovery soon. */
    private long longestGap(Turn call) {
        return Math.min(Math.max(3 * SECOND, call.patience() / 10), longestGap());
    }
}

package io.github.retryreactive.internal.pacer;

/** The waits that a service has asked for, and whether it has asked for too long. Not thread-safe. */
final class RequestedWaits {
    private static final long MINUTE = 60_000_000_000L;

    /** The longest that one answer can stop every call for. */
    static final long LONGEST = 60 * MINUTE;

    /** A rate limit that accepts nothing for this long is not one that renews by the hour. */
    private static final long PATIENCE_WITH_A_LIMIT = 70 * MINUTE;

    /** Longer than any gap between two tests of a closed service. */
    private static final long FORGOTTEN_AFTER = 6 * MINUTE;

    private long until;
    private boolean refusing;
    private long refusingSince;
    private boolean hopeless;

    long until() {
        return until;
    }

    boolean isQuiet(long now) {
        return !refusing && now >= until;
    }

    /** Returns true if the service has refused everything for so long that calls should stop waiting for it. */
    boolean isHopeless(long now) {
        return hopeless && now - until < FORGOTTEN_AFTER;
    }

    void onPushback(long now, long pause, boolean isRateLimit) {
        if (!refusing || now - until >= FORGOTTEN_AFTER) {
            refusingSince = now;
        }
        refusing = true;
        until = Math.max(until, now + pause);
        hopeless = now - refusingSince >= (isRateLimit ? PATIENCE_WITH_A_LIMIT : Outage.PATIENCE);
    }

    void onSuccess() {
        refusing = false;
        hopeless = false;
    }
}

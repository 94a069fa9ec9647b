package io.github.retryreactive.internal.pacer;

/**
 * The learned limit on attempts in flight, like TCP's congestion window. At first there is none. It loses one place for
 * each failure that is blamed on it, and gains one in 20 successes. After an outage whose failures were slow, it starts
 * at 4 and grows by half in each round trip. Not thread-safe.
 */
final class Window {
    static final int FIRST = 4;

    private static final double SLOW_START_STEP = 0.5;

    /** A failure takes one off, so a service that fails fewer attempts than this at any load cannot shrink the window. */
    private static final double STEP = 0.05;

    private double size = Double.POSITIVE_INFINITY;
    private double step;
    private long heldUntil;
    private boolean followsQueue;

    /** The most attempts in flight at which the service has lately succeeded. */
    private int peak;

    double size() {
        return Math.floor(size);
    }

    boolean isIdle(int inFlight) {
        return size >= Pace.IDLE * inFlight;
    }

    /** Returns true if a refusal came with more in flight than any success did. A rate limit refuses at any number. */
    boolean explains(int inFlight) {
        return inFlight > Math.max(1, peak);
    }

    /** Returns true if there is a window, and no success has lately shown that the service can take this many. */
    boolean isUnproven(int inFlight) {
        return Double.isFinite(size) && explains(inFlight);
    }

    /** Quick answers show that a queue is gone, so what was cut for it comes back as in slow start. */
    void onSuccess(long now, int inFlight, boolean mayGrow, boolean isQuick) {
        peak = Math.max(peak, inFlight);
        if (mayGrow && now >= heldUntil && !isIdle(inFlight)) {
            size += followsQueue && isQuick ? SLOW_START_STEP : step;
        }
    }

    /** The peak fades, or a service that has lost capacity would look like a rate limit. */
    void onRoundEnd() {
        peak = peak * 4 / 5;
    }

    /** Lets nothing take the place of a failed attempt, so the window ends at what the service is really working on. */
    void shrink(int inFlight, long holdUntil) {
        set(Math.min(size(), inFlight) - 1, STEP, holdUntil);
    }

    /** Halves the window if calls wait for it. Otherwise it only stops the growth, since the service may be slow at any load. */
    void onQueue(int inFlight, boolean othersWait) {
        set(Math.min(size, inFlight) / (othersWait && Double.isFinite(size) ? 2 : 1), STEP, 0);
        followsQueue = true;
    }

    /** Opens past attempts that may never be answered. If there are none, a hold still applies, since a test costs a pause. */
    void onSilence(long now, int inFlight) {
        if (inFlight > 1 || now >= heldUntil) {
            slowStart(Math.max(size(), 2 * inFlight));
        }
    }

    void slowStart(double attempts) {
        set(attempts, SLOW_START_STEP, 0);
    }

    private void set(double attempts, double growth, long holdUntil) {
        size = Math.max(1, attempts);
        step = growth;
        heldUntil = holdUntil;
        followsQueue = false;
    }
}

package io.github.retryreactive.internal.limit;

/**
 * Tells congestion from the bad answers that a service gives at any pace. Each bad answer adds one to a debt, and each
 * success pays some of it off, so that only a run of bad answers builds it up. Not thread-safe.
 */
final class Noise {
    private static final double MEMORY = 100;
    private static final double NEGLIGIBLE = 0.002;
    private static final double CUTS_PER_REVIEW = 5;
    private static final double SLOWER = 0.7;
    private static final double FADE = 0.7;
    private static final double MARGIN = 1.6;
    private static final double PACED_RUN = 4;

    private final double run;
    private final double payment;

    /** The share of answers that are bad whatever the pace. */
    private double share;

    private double debt;
    private int badInARow;

    private int cuts;
    private long reviewedAt;
    private long good;
    private long bad;
    private double lastThroughput;
    private double lastShare;

    /**
     * Sets how much it takes to call a healthy service congested.
     *
     * @param run how many bad answers in a row are enough
     * @param payment how many bad answers a success makes up for
     */
    Noise(double run, double payment) {
        this.run = run;
        this.payment = payment;
    }

    boolean isQuiet() {
        return debt == 0 && badInARow == 0 && share < NEGLIGIBLE;
    }

    void onSuccess(boolean paced) {
        good++;
        debt = Math.max(0, debt - (paced ? MARGIN * share / (1 - share) + NEGLIGIBLE : payment));
        if (!paced) {
            // A run counts as noise only now that it has ended without the pacer's help.
            share += (badInARow - share * (badInARow + 1)) / (MEMORY + badInARow);
        }
        badInARow = 0;
    }

    /** Counts a bad answer, and returns true if there have been more than noise explains. */
    boolean onBadAnswer(boolean paced) {
        bad++;
        badInARow++;
        debt++;
        return debt >= (paced ? Math.min(PACED_RUN + 10 * share, 200 * share) : run + 30 * share);
    }

    /** Forgets the bad answers that the pacer has now acted on. */
    void settle() {
        debt = 0;
        badInARow = 0;
    }

    void startReview(long now) {
        lastThroughput = 0;
        nextReview(now);
    }

    /**
     * Counts a cut, and returns true if the last few were in vain. Under a real limit, cuts leave the throughput as it
     * is. If it falls while the share of bad answers stays the same, those answers are noise.
     */
    boolean cutsWereInVain(long now) {
        if (++cuts < CUTS_PER_REVIEW) {
            return false;
        }
        double throughput = throughput(now);
        double seen = (double) bad / (good + bad);
        boolean inVain =
                throughput < SLOWER * lastThroughput && seen < 0.6 && seen < 2 * lastShare && seen > lastShare / 2;
        share = inVain ? Math.max(share, Math.min(seen, lastShare)) : share * FADE;
        lastThroughput = throughput;
        lastShare = seen;
        nextReview(now);
        return inVain;
    }

    /** Returns the successes per second since the last review. */
    double throughput(long now) {
        return good * 1e9 / Math.max(1, now - reviewedAt);
    }

    private void nextReview(long now) {
        reviewedAt = now;
        cuts = 0;
        good = 0;
        bad = 0;
    }
}

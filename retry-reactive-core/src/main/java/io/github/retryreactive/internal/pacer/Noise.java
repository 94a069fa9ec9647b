package io.github.retryreactive.internal.pacer;

/**
 * Tells congestion from the bad answers that a service gives at any pace. Each bad answer adds one to a debt and each
 * success pays some of it off, so only a run of bad answers builds it up. The more of them the service gives as a rule,
 * the longer that run must be. Not thread-safe.
 */
final class Noise {
    /** About how many answers the usual share is taken over. */
    private static final double MEMORY = 100;

    private static final double NEGLIGIBLE_SHARE = 0.01;
    private static final double RUN_PER_SHARE = 30;

    private final int run;
    private final double payment;

    private double usualShare;
    private double debt;
    private int badInARow;

    /**
     * Sets how much it takes to call a service congested.
     *
     * @param run how many bad answers in a row are enough, if it usually gives none
     * @param payment how many bad answers a success makes up for
     */
    Noise(int run, double payment) {
        this.run = run;
        this.payment = payment;
    }

    /** Returns true if a success would change nothing that matters. */
    boolean isQuiet() {
        return debt == 0 && usualShare < NEGLIGIBLE_SHARE;
    }

    void onSuccess() {
        debt = Math.max(0, debt - payment);
        // A run counts as usual only now that it has ended without the pacer's help.
        usualShare += (badInARow - usualShare * (badInARow + 1)) / (MEMORY + badInARow);
        badInARow = 0;
    }

    /** Counts a bad answer, and returns true if noise does not explain it. The count then starts again. */
    boolean isExceededByOneMore() {
        badInARow++;
        debt++;
        if (debt < run + Math.floor(RUN_PER_SHARE * usualShare)) {
            return false;
        }
        debt = 0;
        badInARow = 0;
        return true;
    }
}

package io.github.retryreactive.internal.pacer;

import org.jspecify.annotations.Nullable;

/**
 * Tells congestion from the failures that a service gives at any load. It reports congestion after a hint, or after a
 * run of four 429s or eight other failures close together. After a run, every failure of that kind counts, until {@link
 * #reset} asks for a new run. If cuts have not helped, a hint only pauses until that run comes, and counts as a 429.
 *
 * <p>A few scattered faults lower the pace too slowly for {@link Throughput#hasCollapsed} to notice, so {@link
 * #doubtsCut} recognizes them by their timing. A cut for a plain fault counts one if it comes between 8% and 80% of the
 * way back to the refused rate, and sooner than the last cut did. A cut past 80% takes two off. At four, the pace goes
 * to slow start from where it is, and such faults need a new run. A limit that keeps falling, or that other clients
 * share, can cause the same timing. So 429s and hints, which are seldom noise, are left out of this count.
 *
 * <p>Not thread-safe.
 */
final class NoiseFilter {
    /** A limit refuses again at once, or when the pace is nearly back, or in between but later after each cut. */
    private static final double AT_ONCE = 0.08;

    private static final double NEARLY_BACK = 0.8;
    private static final int MOST_STRAY_CUTS = 4;

    /** Up to a fifth of all answers may be stray 429s or hints, and up to half may be other failures. */
    private final Cusum rateLimits = new Cusum(4, 0.25);

    private final Cusum faults = new Cusum(8, 1);
    private Failure.@Nullable Kind believed;
    private boolean trustsHints = true;
    private int strayCuts;
    private double lastWayBack;

    /** A pause that only bad items get, or zero. */
    private long hintOfBadItems;

    /** Returns true if a success would change nothing that matters. */
    boolean isQuiet() {
        return rateLimits.isQuiet() && faults.isQuiet();
    }

    void onSuccess(int attempt) {
        // The item was not bad after all, so the failures that were put down to it count now.
        faults.sum += Math.max(0, attempt - BadItems.SUSPECT_ATTEMPT);
        faults.onSuccess();
        rateLimits.onSuccess();
        hintOfBadItems = attempt == 1 ? hintOfBadItems : 0;
    }

    boolean isCongestion(Failure failure) {
        boolean isBelieved =
                failure.pause == 0 ? failure.kind == believed : trustsHints && failure.pause != hintOfBadItems;
        if (!isBelieved && !(failure.isPushback() ? rateLimits : faults).alarms(failure.targets)) {
            return false;
        }
        believed = failure.pause == 0 ? failure.kind : null;
        trustsHints = true;
        hintOfBadItems = 0;
        return true;
    }

    /** Counts a fault that cuts the pace. If such faults keep coming where no limit would refuse, it asks for a new run. */
    boolean doubtsCut(double wayBack) {
        boolean isStray = wayBack > AT_ONCE && wayBack < lastWayBack;
        lastWayBack = wayBack;
        strayCuts = Math.max(0, strayCuts + (wayBack >= NEARLY_BACK ? -2 : isStray ? 1 : 0));
        if (strayCuts < MOST_STRAY_CUTS) {
            return false;
        }
        reset(false);
        return true;
    }

    /** Asks for a run of the hint that a bad item got, or each new bad item would cut the pace. */
    void onBadItem(Failure failure) {
        hintOfBadItems = failure.pause > 0 ? failure.pause : hintOfBadItems;
    }

    boolean seesRateLimit() {
        return believed == Failure.Kind.RATE_LIMIT;
    }

    /** Asks for a run of failures again, and if cuts have not helped, even of those with a hint. */
    void reset(boolean cutsDidNotHelp) {
        believed = null;
        strayCuts = 0;
        trustsHints &= !cutsDidNotHelp;
    }

    /** Page's cumulative sum: a failure adds one, and a success takes some off. A noisy service needs a higher sum. */
    private static final class Cusum {
        /** About how many answers the usual share of failures is taken over. */
        private static final double MEMORY = 100;

        private static final double RUN_PER_SHARE = 30;

        private final int run;
        private final double credit;
        private double sum;
        private double usualShare;
        private int inARow;

        Cusum(int run, double credit) {
            this.run = run;
            this.credit = credit;
        }

        boolean isQuiet() {
            return sum == 0 && usualShare < 1 / MEMORY;
        }

        void onSuccess() {
            sum = Math.max(0, sum - credit);
            // A run counts as usual only now that it has ended without the pacer's help.
            usualShare += (inARow - usualShare * (inARow + 1)) / (MEMORY + inARow);
            inARow = 0;
        }

        /** Counts a failure, and returns true if noise does not explain it. The count then starts again. */
        boolean alarms(int weight) {
            inARow++;
            sum += weight;
            if (sum < run + Math.floor(RUN_PER_SHARE * usualShare)) {
                return false;
            }
            sum = 0;
            inARow = 0;
            return true;
        }
    }
}

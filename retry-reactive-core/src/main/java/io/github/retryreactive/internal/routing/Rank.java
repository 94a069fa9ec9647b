package io.github.retryreactive.internal.routing;

import java.util.Comparator;

/** How well one target suits one call's next attempt. Immutable. */
final class Rank {
    static final Comparator<Rank> BEST_FIRST = Comparator.<Rank>comparingLong(rank -> rank.ownPause)
            .thenComparingLong(rank -> rank.pause)
            .thenComparingLong(rank -> rank.tries)
            .thenComparingInt(rank -> rank.illness)
            .thenComparingLong(rank -> rank.load);

    final Target target;

    /** What is left of the wait that the target asked of this very call, which is never cut short. */
    private final long ownPause;

    private final long pause;

    /** A target that is known to be down counts as tried already. */
    private final long tries;

    /** Zero if it is well, one if that is not known, and two if it is not. */
    private final int illness;

    /** Zero for an ordered target that may be well, so that its place in the list decides. */
    private final long load;

    Rank(Target target, Tried tried, boolean isOrdered, long now) {
        this.target = target;
        ownPause = tried.ownPauseLeft(target, now);
        pause = target.health.pauseLeft(now);
        illness = target.isWell(now) ? 0 : target.isForgiven(now) ? 1 : 2;
        tries = tried.timesAt(target) + (target.health.isDown(now) ? 1 : 0);
        load = isOrdered && illness < 2 ? 0 : target.load(now);
    }
}

package io.github.retryreactive.internal.routing;

import java.util.Comparator;

/** How well one target suits one call's next attempt. Immutable. */
final class Rank {
    static final Comparator<Rank> BEST_FIRST = Comparator.<Rank>comparingLong(rank -> rank.ownPause)
            .thenComparingLong(rank -> rank.pause)
            .thenComparing(rank -> rank.outlook)
            .thenComparingLong(rank -> rank.tries)
            .thenComparing(rank -> rank.standing)
            .thenComparingLong(rank -> rank.load)
            .thenComparingLong(rank -> -rank.unusedFor);

    /** What counts for more than whether the call has tried the target. */
    private enum Outlook {
        OPEN,
        /** It is sick, or it has answered nobody since it failed this call. */
        POOR,
        DOWN
    }

    private enum Standing {
        WELL,
        FORGIVEN,
        STRAINED,
        FAILING
    }

    final Target target;

    /** What is left of the wait that the target asked of this very call, which is never cut short. */
    private final long ownPause;

    private final long pause;
    private final Outlook outlook;
    private final long tries;
    private final Standing standing;
    private final long load;

    /** Failing targets take turns, so that the few attempts which a gate or a pacer lets through find the first to return. */
    private final long unusedFor;

    /** Takes whether every target is sick, in which case one that has been down for long is as good a bet as any. */
    Rank(Target target, Tried tried, boolean isOrdered, boolean allAreSick, long now) {
        this.target = target;
        ownPause = tried.ownPauseLeft(target, now);
        pause = target.health.pauseLeft(now);
        tries = tried.timesAt(target);
        boolean isSick = target.isSick(now);
        if (!allAreSick && target.health.isDown(now)) {
            outlook = Outlook.DOWN;
        } else {
            outlook = isSick || (tries > 0 && target.health.isFailing()) ? Outlook.POOR : Outlook.OPEN;
        }
        boolean isWell = target.isWell(now);
        if (isWell || target.isForgiven(now)) {
            standing = isWell ? Standing.WELL : Standing.FORGIVEN;
            load = isOrdered ? 0 : target.load(now);
        } else if (isSick || target.health.isFailing()) {
            standing = Standing.FAILING;
            load = target.inFlight();
        } else {
            standing = Standing.STRAINED;
            load = target.load(now);
        }
        unusedFor = standing == Standing.FAILING ? target.unusedFor(now) : 0;
    }
}

package io.github.retryreactive.internal.routing;

import io.github.retryreactive.CallContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the target of each attempt. Thread-safe. */
final class Chooser {
    /** A replica is not missed, so its probe also waits for this many calls. However few there are, probes then cost under 3%. */
    private static final int PASSES_OF_REPLICA = 34;

    /** A primary's probe waits for no calls, unless its failures lose them. At most a tenth of a quiet client's then are. */
    private static final int PASSES_AFTER_LOST_CALL = 9;

    private static final long COMMON_TROUBLE_LASTS = 5 * Span.SECOND;

    private final boolean isOrdered;
    private volatile Span commonTrouble = Span.NONE;

    Chooser(boolean isOrdered) {
        this.isOrdered = isOrdered;
    }

    /** Takes a list that is not empty, and where the call has been, which is null for its first attempt. */
    Target choose(Roster<?> listed, @Nullable Tried tried, CallContext call, long now) {
        if (tried != null) {
            return leastBad(listed.targets, tried, call, now);
        }
        Target fit = isOrdered ? first(listed, call, now) : lighterOfTwo(listed, call, now);
        return fit != null ? fit : leastBad(listed.targets, Tried.NOTHING, call, now);
    }

    /** For a while, spreads first attempts by what is in flight alone, over the replicas that are neither down nor paused. */
    void evenOut(long now) {
        commonTrouble = new Span(now, COMMON_TROUBLE_LASTS);
    }

    void reset() {
        commonTrouble = Span.NONE;
    }

    /** Returns the first target that admits the attempt, unless one before it is due for a probe. */
    private @Nullable Target first(Roster<?> listed, CallContext call, long now) {
        List<Target> targets = listed.targets;
        for (int fit = 0; fit < targets.size(); fit++) {
            if (admits(targets.get(fit), call, now)) {
                for (int passed = 0; passed < fit; passed++) {
                    if (probes(targets.get(passed), call, now)) {
                        return targets.get(passed);
                    }
                }
                return targets.get(fit);
            }
        }
        return null;
    }

    /** The power of two choices. A random stride keeps a run of sick targets from sending its traffic to the one after it. */
    private @Nullable Target lighterOfTwo(Roster<?> listed, CallContext call, long now) {
        int size = listed.targets.size();
        int index = (int) (call.random() * size);
        int stride = 1 + (int) (call.random() * (listed.prime - 1));
        boolean evensOut = commonTrouble.left(now) > 0;
        Target first = null;
        for (int left = size; left > 0; left--) {
            Target target = listed.targets.get(index);
            if (evensOut ? target.health.isDown(now) || target.health.pauseLeft(now) > 0 : !admits(target, call, now)) {
                if (probes(target, call, now)) {
                    return target;
                }
            } else if (first == null) {
                first = target;
            } else {
                boolean isLighter =
                        evensOut ? target.inFlight() < first.inFlight() : target.load(now) < first.load(now);
                (isLighter ? first : target).onPassedOver();
                return isLighter ? target : first;
            }
            do {
                index += index + stride < listed.prime ? stride : stride - listed.prime;
            } while (index >= size);
        }
        return first;
    }

    private static boolean admits(Target target, CallContext call, long now) {
        return (target.health.isFlawless() || target.health.admits(now, call.random())) && !target.isSilent(now);
    }

    private boolean probes(Target target, CallContext call, long now) {
        int passes = !isOrdered ? PASSES_OF_REPLICA : target.lastFaultLostCall ? PASSES_AFTER_LOST_CALL : 0;
        return !target.isSilent(now) && target.health.tryProbe(now, passes, call.random());
    }

    /** Looks at every target, for a retry, a hedge, or a first attempt that no target admits. */
    private Target leastBad(List<Target> targets, Tried tried, CallContext call, long now) {
        int start = isOrdered ? 0 : (int) (call.random() * targets.size());
        boolean allAreSick = targets.stream().allMatch(target -> target.isSick(now));
        Rank best = new Rank(targets.get(start), tried, isOrdered, allAreSick, now);
        for (int i = 1; i < targets.size(); i++) {
            Rank next = new Rank(targets.get((start + i) % targets.size()), tried, isOrdered, allAreSick, now);
            best = Rank.BEST_FIRST.compare(next, best) < 0 ? next : best;
        }
        return best.target;
    }
}

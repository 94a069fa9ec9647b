package io.github.retryreactive.internal.routing;

import io.github.retryreactive.internal.Nanos;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The targets that one call has tried, and the waits that they asked of it. Not thread-safe. */
public final class Tried {
    private final Map<Target, Long> times = new HashMap<>(4);
    private final Map<Target, Span> pauses = new HashMap<>(4);
    private final Set<Target> spent = new HashSet<>(4);

    /** Notes an attempt that failed or is slow, and the nanoseconds that its target asked the call to wait. */
    public void add(Visit visit, long now, long pause) {
        Target target = visit.target;
        if (target != null) {
            times.merge(target, 1L, Long::sum);
            if (pause > 0) {
                pauses.put(target, new Span(now, pause));
            }
        }
    }

    /** Keeps the call from returning to a target whose quota is spent. */
    public void addSpent(Visit visit) {
        if (visit.target != null) {
            spent.add(visit.target);
        }
    }

    boolean isSpent(Target target) {
        return spent.contains(target);
    }

    long timesAt(Target target) {
        return times.getOrDefault(target, 0L);
    }

    long ownPauseLeft(Target target, long now) {
        return isSpent(target)
                ? Nanos.UNLIMITED
                : pauses.getOrDefault(target, Span.NONE).left(now);
    }

    /** Includes what the target has asked of other calls. */
    long pauseLeft(Target target, long now) {
        return Math.max(ownPauseLeft(target, now), target.health.pauseLeft(now));
    }
}

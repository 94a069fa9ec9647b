package io.github.retryreactive.internal.routing;

import io.github.retryreactive.internal.Nanos;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The targets that one call has tried, and the waits that they asked of it. Not thread-safe. */
public final class Tried {
    /** For a call that has tried nothing. It is never changed. */
    static final Tried NOTHING = new Tried();

    private static final History NEVER = new History();

    private final Map<Target, History> byTarget = new HashMap<>(4);

    /** The list as it was when the call last planned a wait. */
    @Nullable
    List<?> plannedFor;

    /** Notes an attempt that failed or is slow, and the nanoseconds that its target asked the call to wait. */
    public void add(Visit visit, long now, long pause) {
        History history = historyOf(visit);
        plannedFor = visit.set.lastRoster().values;
        history.times++;
        history.pause = history.pause.orLonger(now, pause);
    }

    /** Keeps the call from returning to a target whose failure will last. */
    public void ruleOut(Visit visit) {
        historyOf(visit).isRuledOut = true;
    }

    /** Forgets the attempts at all targets but one. What they asked for still holds. */
    public void keepOnly(Visit visit) {
        byTarget.forEach((target, history) -> history.times = target == visit.target ? 1 : 0);
    }

    private History historyOf(Visit visit) {
        return byTarget.computeIfAbsent(visit.target, untried -> new History());
    }

    boolean isRuledOut(Target target) {
        return byTarget.getOrDefault(target, NEVER).isRuledOut;
    }

    boolean isFreeToTry(Target target, long now) {
        return timesAt(target) == 0 && ownPauseLeft(target, now) == 0;
    }

    long timesAt(Target target) {
        return byTarget.getOrDefault(target, NEVER).times;
    }

    long ownPauseLeft(Target target, long now) {
        History history = byTarget.getOrDefault(target, NEVER);
        return history.isRuledOut ? Nanos.UNLIMITED : history.pause.left(now);
    }

    /** Includes what the target has asked of other calls. */
    long pauseLeft(Target target, long now) {
        return Math.max(ownPauseLeft(target, now), target.health.pauseLeft(now));
    }

    private static final class History {
        long times;
        Span pause = Span.NONE;
        boolean isRuledOut;
    }
}

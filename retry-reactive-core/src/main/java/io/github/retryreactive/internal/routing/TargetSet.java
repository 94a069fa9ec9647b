package io.github.retryreactive.internal.routing;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.internal.Fatal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A changing list of targets, and the choice of one for each attempt. Thread-safe. */
public final class TargetSet<T> {
    /** After this many failovers have failed with no success anywhere, the whole service is taken to be down. */
    private static final int MOST_FAILED_FAILOVERS = 10;

    /** A replica is not missed, so its probe also waits for this many calls. However few there are, probes then cost under 3%. */
    private static final int PASSES_OF_REPLICA = 34;

    /** A primary's probe waits for no calls, unless its failures lose them. At most a tenth of a quiet client's then are. */
    private static final int PASSES_AFTER_LOST_CALL = 9;

    /** A target that shares a limit with the others is very unlikely to be spared this many faults of each. */
    private static final long RECENT_FAULTS_EACH = 10;

    private static final long COMMON_TROUBLE_LASTS = 5 * Span.SECOND;

    private final Supplier<? extends @Nullable List<? extends T>> source;
    private final boolean isOrdered;
    private final Names<T> names;
    private final AtomicReference<Roster<T>> roster = new AtomicReference<>(new Roster<>());
    private final AtomicInteger failedFailovers = new AtomicInteger();

    private final AtomicLong faults = new AtomicLong();

    private volatile Span commonTrouble = Span.NONE;

    /** Whether the last outcome at any target was a fault. */
    private volatile boolean troubled;

    /** How many times a success has followed a fault. */
    private final AtomicInteger recoveries = new AtomicInteger();

    public TargetSet(Supplier<? extends @Nullable List<? extends T>> source, boolean isOrdered, Names<T> names) {
        this.source = source;
        this.isOrdered = isOrdered;
        this.names = names;
    }

    /** Asks the supplier for the list. It is asked again after a lost race, so that an old list never replaces a newer one. */
    public Roster<T> roster() {
        while (true) {
            Roster<T> known = lastRoster();
            List<? extends T> listed = source.get();
            Roster<T> same = known.ifStill(listed);
            if (same != null) {
                if (same != known) {
                    roster.compareAndSet(known, same);
                }
                return same;
            }
            Roster<T> changed = known.changedTo(listed, value -> new Target(value, names.of(value)));
            if (roster.compareAndSet(known, changed)) {
                return changed;
            }
        }
    }

    Roster<T> lastRoster() {
        return Objects.requireNonNull(roster.get());
    }

    /**
     * Chooses the target of an attempt, and counts the attempt as in flight there.
     *
     * @param tried where the call has been, or null for its first attempt
     * @param expectedWait how long the policy expects that the attempt may go unanswered; zero if it does not say
     */
    public Visit visit(CallContext call, long now, @Nullable Tried tried, long expectedWait) {
        Roster<T> listed;
        try {
            listed = roster();
        } catch (Throwable error) {
            Fatal.rethrow(error);
            return Visit.nowhere(
                    this, new IllegalStateException("The list of targets could not be read: " + error, error));
        }
        if (listed.targets.isEmpty()) {
            String empty = "There is no target to call, because the supplier of targets returned an empty list";
            return Visit.nowhere(this, Visit.asRefusedConnection(new IllegalStateException(empty)));
        }
        Target chosen = tried != null ? null : isOrdered ? first(listed, call, now) : lighterOfTwo(listed, call, now);
        if (chosen == null) {
            chosen = leastBad(listed.targets, tried != null ? tried : Tried.NOTHING, call, now);
        }
        Visit visit = new Visit(this, chosen, now, call.random());
        chosen.onStart(now, expectedWait);
        return visit;
    }

    /** Returns the first target that admits the attempt, unless one before it is due for a probe. */
    private @Nullable Target first(Roster<T> listed, CallContext call, long now) {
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
    private @Nullable Target lighterOfTwo(Roster<T> listed, CallContext call, long now) {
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

    /** Returns true if a target that the call has not tried is likely to serve it. */
    public boolean hasWellTarget(Tried tried, long now) {
        return failedFailovers.get() < MOST_FAILED_FAILOVERS
                && lastRoster().targets.stream()
                        .anyMatch(target ->
                                tried.isFreeToTry(target, now) && (target.isWell(now) || target.isForgiven(now)));
    }

    /**
     * Returns true if a target's fault says nothing about the service, because another target is doing well. At a learned pace
     * the whole service is near its limit and the faults move about, so the other must have had no part in the recent ones.
     */
    boolean isAloneInTrouble(Target failed, boolean wasPaced, long now) {
        List<Target> targets = lastRoster().targets;
        if (failed.health.isDown(now) && !targets.stream().allMatch(target -> target.health.isFailing())) {
            return true;
        }
        long recentFrom = Math.max(0, faults.get() - RECENT_FAULTS_EACH * targets.size());
        Predicate<Target> doesWell = other -> other.isAnswering(now) && (!wasPaced || other.lastFault <= recentFrom);
        return failedFailovers.get() < MOST_FAILED_FAILOVERS
                && targets.stream().anyMatch(doesWell.or(other -> other.isForgiven(now)));
    }

    /** Returns the number of targets if the last outcome at each was a fault, or else one. */
    public int countIfAllFail() {
        List<Target> targets = lastRoster().targets;
        return targets.stream().allMatch(target -> target.health.isFailing()) ? Math.max(1, targets.size()) : 1;
    }

    /** Notes a fault that is the whole service's. Moving traffic about would only overload one replica after another. */
    public void onCommonTrouble(long now) {
        commonTrouble = new Span(now, COMMON_TROUBLE_LASTS);
    }

    /** Returns true if some target has not been ruled out for the call. */
    public boolean hasTargetLeft(Tried tried) {
        return !lastRoster().targets.stream().allMatch(tried::isRuledOut);
    }

    /** Returns the nanoseconds until some target is no longer paused, for one call or for any. One that is down counts only if all are. */
    public long shortestPause(@Nullable Tried ofCall, long now) {
        Tried tried = ofCall == null ? Tried.NOTHING : ofCall;
        List<Target> usable = new ArrayList<>(lastRoster().targets);
        usable.removeIf(tried::isRuledOut);
        if (!usable.stream().allMatch(target -> target.health.isDown(now))) {
            usable.removeIf(target -> target.health.isDown(now));
        }
        return usable.stream()
                .mapToLong(target -> tried.pauseLeft(target, now))
                .min()
                .orElse(0);
    }

    /**
     * If the list has changed since a call planned its wait, returns the nanoseconds until what it was asked lets it go to some
     * target that is listed now. That is {@code Nanos.UNLIMITED} if all are ruled out.
     */
    @SuppressWarnings("ReferenceEquality") // The values are the same object until they change.
    public long waitAfterChange(Tried tried, long now) {
        Roster<T> listed;
        try {
            listed = roster();
        } catch (RuntimeException unreadable) {
            return 0; // The attempt reports it.
        }
        if (listed.values == tried.plannedFor) {
            return 0;
        }
        tried.plannedFor = listed.values;
        return listed.targets.stream()
                .mapToLong(target -> tried.ownPauseLeft(target, now))
                .min()
                .orElse(0);
    }

    /** Returns true if there is no other target, so that what one says is about the whole service. */
    public boolean isSingle() {
        return lastRoster().targets.size() <= 1;
    }

    /** Takes whether the budget could pay for it. If not, no failover is free until something succeeds. */
    public void onFailedFailover(boolean paid) {
        failedFailovers.updateAndGet(
                count -> paid ? Math.min(count + 1, MOST_FAILED_FAILOVERS) : MOST_FAILED_FAILOVERS);
        troubled = true;
    }

    /** Returns the count of recoveries. */
    int onFault(Target target) {
        target.lastFault = faults.incrementAndGet();
        troubled = true;
        return recoveries.get();
    }

    void onHealthyReply() {
        if (troubled) {
            troubled = false;
            failedFailovers.set(0);
            recoveries.incrementAndGet();
        }
    }
}

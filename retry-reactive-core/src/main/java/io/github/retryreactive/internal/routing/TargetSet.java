package io.github.retryreactive.internal.routing;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Resettable;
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

/** A changing list of targets, and what their answers say about the service as a whole. Thread-safe. */
public final class TargetSet<T> implements Resettable {
    /** After this many failovers have failed with no success anywhere, the whole service is taken to be down. */
    private static final int MOST_FAILED_FAILOVERS = 10;

    /** A target that shares a limit with the others is very unlikely to be spared this many faults of each. */
    private static final long RECENT_FAULTS_EACH = 10;

    private final Supplier<? extends @Nullable List<? extends T>> source;
    private final Chooser chooser;
    private final Names<T> names;
    private final AtomicReference<Roster<T>> roster = new AtomicReference<>(new Roster<>());
    private final AtomicInteger failedFailovers = new AtomicInteger();

    private final AtomicLong faults = new AtomicLong();

    /** Whether the last outcome at any target was a fault. */
    private volatile boolean troubled;

    /** How many times a success has followed a fault. */
    private final AtomicInteger recoveries = new AtomicInteger();

    /** The policy that last noted that it uses these targets, so that it need not do so for every call. */
    public volatile @Nullable Object lastUser;

    public TargetSet(Supplier<? extends @Nullable List<? extends T>> source, boolean isOrdered, Names<T> names) {
        this.source = source;
        this.chooser = new Chooser(isOrdered);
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

    /** The counts of attempts and faults go on, because meters read them. */
    @Override
    public void reset() {
        failedFailovers.set(0);
        troubled = false;
        chooser.reset();
        lastRoster().targets.forEach(Target::reset);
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
        Target chosen = chooser.choose(listed, tried, call, now);
        Visit visit = new Visit(this, chosen, now, call.random());
        chosen.onStart(now, expectedWait);
        return visit;
    }

    /** Returns true if a target that the call has not tried is likely to serve it. */
    public boolean hasWellTarget(Tried tried, long now) {
        return !seemsDown()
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
        if (failed.health.isDown(now) && !allAreFailing(targets)) {
            return true;
        }
        long recentFrom = Math.max(0, faults.get() - RECENT_FAULTS_EACH * targets.size());
        Predicate<Target> doesWell = other -> other.isAnswering(now) && (!wasPaced || other.lastFault <= recentFrom);
        return !seemsDown() && targets.stream().anyMatch(doesWell.or(other -> other.isForgiven(now)));
    }

    /** Returns the number of targets if the last outcome at each was a fault, or else one. */
    public int countIfAllFail() {
        List<Target> targets = lastRoster().targets;
        return allAreFailing(targets) ? Math.max(1, targets.size()) : 1;
    }

    private static boolean allAreFailing(List<Target> targets) {
        return targets.stream().allMatch(target -> target.health.isFailing());
    }

    /** Returns true if so many failovers have failed that no target is taken on trust. */
    private boolean seemsDown() {
        return failedFailovers.get() >= MOST_FAILED_FAILOVERS;
    }

    /** Notes a fault that is the whole service's. Moving traffic about would only overload one replica after another. */
    public void onCommonTrouble(long now) {
        chooser.evenOut(now);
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
        if (listed.values == tried.plannedFor && hasTargetLeft(tried)) {
            return 0;
        }
        long wait = listed.targets.stream()
                .mapToLong(target -> tried.ownPauseLeft(target, now))
                .min()
                .orElse(0);
        if (wait == 0) {
            tried.plannedFor = listed.values; // No sooner, because a pacer's late wake-up can end the wait early.
        }
        return wait;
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

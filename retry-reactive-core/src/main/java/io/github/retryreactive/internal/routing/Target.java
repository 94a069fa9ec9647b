package io.github.retryreactive.internal.routing;

import static io.github.retryreactive.internal.routing.Span.SECOND;

import io.github.retryreactive.Targets.State;
import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/** One target: how loaded it looks from here, whether it answers, and its {@link Health}. Thread-safe. */
public final class Target {
    /** A fault weighs as much as ten attempts in flight, as in Dialogue. */
    private static final int FAULT_PENALTY = 10;

    /** After this long without an attempt the penalty is ignored, or a lightly used target could never work it off. */
    private static final long PENALTY_LASTS = 5 * SECOND;

    /** A target is silent when at least this many attempts wait, and none has been answered for the patience below. */
    private static final int FEWEST_UNANSWERED = 3;

    private static final long LEAST_PATIENCE = 30 * SECOND;

    /** More than a person who is typing cancels between two answers. */
    private static final int FEWEST_CUTS = 10;

    final Object value;
    final String name;
    final Health health = new Health();

    private final AtomicLong started = new AtomicLong();
    private final AtomicLong ended = new AtomicLong();
    private final AtomicReference<State> reported = new AtomicReference<>(State.HEALTHY);

    /** The number of its last fault among those of the whole set, or zero. */
    volatile long lastFault;

    /** Whether its last fault was the end of a call, as it is for a write that may not be repeated. */
    volatile boolean lastFaultLostCall;

    // The fields below are written without a lock or a fence. A lost update only nudges a choice, until the next
    // answer.

    /** One for each attempt since the last success, and more for each fault. So neither hanging nor failing fast looks idle. */
    private int penalty;

    private long usedAt;

    /** How many replies there have been. It is only compared, so it may overflow. */
    int replies;

    private int cutsSinceSuccess;

    /** How many attempts have started since the last reply, up to the number that matters, and when the first did. */
    private int unanswered;

    private long askedAt;
    private long patience;
    private boolean foundSilent;

    Target(Object value, String name) {
        this.value = value;
        this.name = name;
    }

    /** Returns how busy the target looks. Lower is better. */
    long load(long now) {
        return (long) inFlight() + (unusedFor(now) < PENALTY_LASTS ? penalty : 0);
    }

    int inFlight() {
        long done = ended.get();
        return (int) (started.get() - done);
    }

    /** Returns true if the target answers nothing, and no timeout says so. One attempt goes through now and then. */
    boolean isSilent(long now) {
        boolean silent = unanswered >= FEWEST_UNANSWERED
                && inFlight() >= FEWEST_UNANSWERED
                && Span.since(askedAt, now) > patience
                && unusedFor(now) < LEAST_PATIENCE;
        if (silent) {
            foundSilent = true;
        }
        return silent;
    }

    boolean isWell(long now) {
        return health.isWell(now) && !isSilent(now);
    }

    /** Returns true if the target is sick or silent, and that is not old news. */
    boolean isSick(long now) {
        return isSilent(now) || (health.isSick() && !health.isForgiven(now));
    }

    boolean isAnswering(long now) {
        return !isSick(now) && !health.isFailing() && health.pauseLeft(now) == 0;
    }

    long unusedFor(long now) {
        return Span.since(usedAt, now);
    }

    boolean isForgiven(long now) {
        return health.isForgiven(now) && !isSilent(now);
    }

    /** Takes the nanoseconds for which the attempt's policy expects that it may go unanswered. */
    void onStart(long now, long expectedWait) {
        boolean wasIdle = started.getAndIncrement() == ended.get();
        if (wasIdle || unanswered == 0) {
            unanswered = 0;
            askedAt = now;
            patience = LEAST_PATIENCE;
        }
        patience = Math.max(patience, Nanos.plus(expectedWait, expectedWait));
        unanswered = Math.min(unanswered + 1, FEWEST_UNANSWERED);
        usedAt = now;
        penalize(1);
    }

    /** An unanswered target looks worse for as long as calls keep coming, or every peak elsewhere would send it more. */
    void onPassedOver() {
        if (unanswered > 0 && inFlight() > 0) {
            penalize(1);
        }
    }

    /** Counts an attempt that its caller gave up on, and returns true if there have been too many for impatience. */
    boolean isOftenCutShort() {
        cutsSinceSuccess = Math.min(cutsSinceSuccess + 1, FEWEST_CUTS);
        return cutsSinceSuccess == FEWEST_CUTS;
    }

    void onAnyReply() {
        replies++;
        unanswered = 0;
        foundSilent = false;
    }

    void onSuccess() {
        penalty = 0;
        cutsSinceSuccess = 0;
    }

    void onFault(long now) {
        lastFaultLostCall = false;
        usedAt = now;
        penalize(FAULT_PENALTY);
    }

    private void penalize(int more) {
        penalty = Math.min(penalty + more, Integer.MAX_VALUE / 2);
    }

    void onEnd() {
        ended.incrementAndGet();
    }

    void reset() {
        health.reset();
        lastFault = 0;
        lastFaultLostCall = false;
        usedAt = 0;
        onSuccess();
        onAnyReply();
    }

    private State state() {
        if (foundSilent) {
            return State.SICK;
        }
        return health.isFlawless() ? State.HEALTHY : health.state();
    }

    /** Describes a change of state, once, to whichever call notices it first. */
    void reportChange(Consumer<String> listeners) {
        State before = reported.get();
        State now = state();
        if (now != before && reported.compareAndSet(before, now)) {
            listeners.accept("the target " + name + " went from " + before + " to " + now);
        }
    }

    /** Returns the public snapshot. */
    public <S> S status(StatusFactory<S> factory) {
        long faults = health.faults();
        return factory.create(name, state(), inFlight(), started.get(), faults);
    }

    /** Makes the public snapshot, whose constructor this package cannot reach. */
    public interface StatusFactory<S> {
        S create(String name, State state, int inFlight, long attempts, long failures);
    }
}

package io.github.retryreactive.internal.routing;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.internal.routing.Health.Fault;
import java.net.ConnectException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One attempt at one target. Only the call's owner uses it, except where a method says that it is thread-safe. */
public final class Visit {
    /** An attempt that is cancelled sooner than this says nothing about its target. */
    private static final long SHORTEST_SILENCE = 100_000_000;

    public final TargetSet<?> set;
    final Target target;

    private final long startedAt;
    private final int round;
    private final int repliesBefore;

    /** Varies the target's rest, should this attempt fail. It is drawn now, when a bad random source can still be reported. */
    private final float jitter;

    private @Nullable RuntimeException whyNone;
    private volatile boolean isIgnored;
    private volatile boolean lacksTarget;
    private boolean isAnswered;
    private boolean hasEnded;

    Visit(TargetSet<?> set, Target target, long now, double jitter) {
        this.set = set;
        this.target = target;
        this.startedAt = now;
        this.round = target.health.round();
        this.repliesBefore = target.replies;
        this.jitter = (float) jitter;
    }

    /** Returns a visit for an attempt that is to fail, because the list had no target to give. */
    static Visit nowhere(TargetSet<?> set, RuntimeException why) {
        Visit visit = new Visit(set, new Target("", ""), 0, 0);
        visit.whyNone = why;
        visit.ignore();
        return visit;
    }

    /** Returns where the attempt goes, or throws the error that the attempt is to fail with. Thread-safe. */
    public Object value() {
        if (whyNone != null) {
            lacksTarget = true;
            throw whyNone;
        }
        return target.value;
    }

    /** Returns the error to fail with if the target's address is no good. The call then moves on. Thread-safe. */
    public RuntimeException unusable(RuntimeException why) {
        lacksTarget = true;
        return asRefusedConnection(why);
    }

    /** The cause tells the policy that another attempt may succeed, and that nothing was sent. */
    static RuntimeException asRefusedConnection(RuntimeException error) {
        error.initCause(new ConnectException("No usable target"));
        return error;
    }

    /** Returns true if the attempt has failed unsent, because the list had no usable target to give. */
    public boolean lacksTarget() {
        return lacksTarget;
    }

    /** Says, before the attempt's outcome, that it did not reach the target, as when a cache answers it. Thread-safe. */
    public void ignore() {
        isIgnored = true;
    }

    /** Returns true if the attempt's outcome is about its target. */
    public boolean counts() {
        return !isIgnored;
    }

    /** Returns the target's name, if the attempt went there. */
    public @Nullable String name() {
        return isIgnored ? null : target.name;
    }

    /** Returns true if this attempt's fault is its target's alone. Takes whether a learned pace chose the attempt's time. */
    public boolean isAloneInTrouble(boolean wasPaced, long now) {
        return set.isAloneInTrouble(target, wasPaced, now);
    }

    /** Keeps other attempts away for a time that the target asked for. Thread-safe. */
    public void pause(long now, long nanos) {
        if (nanos > 0) {
            target.health.pause(now, nanos);
        }
    }

    /** Reports a value or a first item. A stream may still fail afterwards. */
    public void onSuccess(CallContext call) {
        if (!isIgnored && !isAnswered) {
            target.onSuccess();
            onHealthyReply(call);
        }
    }

    /** Reports an error that a healthy target gives, such as a 404. It keeps its penalty, since it may give nothing else. */
    public void onHealthyReply(CallContext call) {
        if (!isIgnored && !isAnswered) {
            isAnswered = true;
            target.onAnyReply();
            set.onHealthyReply();
            if (!target.health.isFlawless()) {
                target.health.onSuccess(call.nanoTime(), round);
            }
        }
    }

    /** Reports a failure that is the target's fault. Once the attempt has ended, any thread may, for a body that broke. */
    public void onFault(long now, boolean isRateLimit) {
        if (!isIgnored) {
            target.onAnyReply();
            target.onFault(now);
            Fault fault = isAnswered ? Fault.BROKEN_ANSWER : isRateLimit ? Fault.RATE_LIMIT : Fault.OTHER;
            target.health.onFault(now, round, fault, jitter, set.onFault(target));
        }
    }

    /** Reports that the call has stopped on this attempt's fault. */
    public void onCallLost() {
        target.lastFaultLostCall = true;
    }

    /**
     * Reports that the attempt was cut short. A hedge or the caller's own timeout would hide a target that hangs, so that can
     * be a fault, if the target has answered nobody meanwhile. Attempts that are cut together count once.
     *
     * @param hedge the attempt that was started because this one was slow, if any
     */
    public void onCutShort(long now, @Nullable Visit hedge) {
        if (isIgnored || target.replies != repliesBefore) {
            return;
        }
        if (hedge != null ? hedge.target != target : now - startedAt >= SHORTEST_SILENCE && target.isOftenCutShort()) {
            onFault(now, false);
        }
    }

    /** Tells the listeners if the target's state has changed. */
    public void reportChange(Consumer<String> listeners) {
        target.reportChange(listeners);
    }

    /** Stops counting the attempt as in flight. It may be called more than once. */
    public void end() {
        if (!hasEnded) {
            hasEnded = true;
            target.onEnd();
        }
    }
}

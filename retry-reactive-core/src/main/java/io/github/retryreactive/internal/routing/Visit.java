package io.github.retryreactive.internal.routing;

import io.github.retryreactive.CallContext;
import java.net.ConnectException;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One attempt at one target. Only the call's owner uses it, except where a method says that it is thread-safe. */
public final class Visit {
    /** An attempt that is cancelled sooner than this says nothing about its target. */
    private static final long SHORTEST_SILENCE = 100_000_000;

    public final TargetSet<?> set;

    /** Null if the list had none to give. */
    final @Nullable Target target;

    private final @Nullable RuntimeException whyNone;
    private final long startedAt;
    private final int round;
    private final int answersBefore;
    private volatile boolean isIgnored;
    private volatile boolean isUnusable;
    private boolean hasSucceeded;
    private boolean hasEnded;

    Visit(TargetSet<?> set, Target target, long now) {
        this.set = set;
        this.target = target;
        this.whyNone = null;
        this.startedAt = now;
        this.round = target.health.round();
        this.answersBefore = target.answers;
    }

    Visit(TargetSet<?> set, RuntimeException whyNone) {
        this.set = set;
        this.target = null;
        this.whyNone = whyNone;
        this.startedAt = 0;
        this.round = 0;
        this.answersBefore = 0;
    }

    /** Returns where the attempt goes, or throws the error that the attempt is to fail with. Thread-safe. */
    public Object value() {
        if (target == null) {
            throw Objects.requireNonNull(whyNone);
        }
        return target.value;
    }

    /** Returns the target's name, if there is a target and the attempt went there. */
    public @Nullable String name() {
        return isIgnored || target == null ? null : target.name;
    }

    /** Says, before the attempt's outcome, that it did not reach the target, as when a cache answers it. Thread-safe. */
    public void ignore() {
        isIgnored = true;
    }

    /** Returns the error to fail with if the target's address is no good. The call then moves on. Thread-safe. */
    public RuntimeException unusable(RuntimeException why) {
        isUnusable = true;
        return asRefusedConnection(why);
    }

    /** The cause tells the policy that another attempt may succeed, and that nothing was sent. */
    static RuntimeException asRefusedConnection(RuntimeException error) {
        error.initCause(new ConnectException("No usable target"));
        return error;
    }

    /** Returns true if the attempt fails unsent, because the list had no usable target to give. */
    public boolean lacksTarget() {
        return isUnusable || (target == null && !isIgnored);
    }

    /** Returns true if the attempt's outcome is about a target. */
    public boolean counts() {
        return name() != null;
    }

    /** Returns true if what this target says is about the whole service. Thread-safe. */
    public boolean speaksForAll() {
        return set.isSingle();
    }

    /** Returns true if this attempt's fault is its target's alone. Takes whether a learned pace chose the attempt's time. */
    public boolean isAloneInTrouble(boolean wasPaced, long now) {
        return target != null && set.isAloneInTrouble(target, wasPaced, now);
    }

    /** Keeps other attempts away for a time that the target asked for. Thread-safe. */
    public void pause(long now, long nanos) {
        if (target != null && nanos > 0) {
            target.health.pause(now, nanos);
        }
    }

    /** Reports a value or a first item. A stream may still fail afterwards. */
    public void onSuccess(CallContext call) {
        if (target != null && !isIgnored && !hasSucceeded) {
            target.onSuccess();
            onAnswer(call);
        }
    }

    /** Reports an error that a healthy target gives, such as a 404. It keeps its penalty, since it may give nothing else. */
    public void onAnswer(CallContext call) {
        if (target != null && !isIgnored && !hasSucceeded) {
            hasSucceeded = true;
            target.onAnswer();
            set.onSuccess();
            if (!target.health.isFlawless()) {
                target.health.onSuccess(call.nanoTime(), round);
            }
        }
    }

    /** Reports a failure that is the target's fault. */
    public void onFault(CallContext call, long now, boolean isRateLimit) {
        if (target != null && !isIgnored) {
            target.onAnswer();
            target.onFault(now);
            target.health.onFault(now, round, isRateLimit, call.random(), set.onFault(target));
        }
    }

    /**
     * Reports that the attempt was cut short. That is a fault if the target has answered nobody meanwhile, since the caller's
     * own timeout or a hedge would otherwise hide a target that hangs. Attempts that are cut together count once.
     */
    public void onUnanswered(CallContext call, long now, boolean wasHedged) {
        if (target != null && (wasHedged || now - startedAt >= SHORTEST_SILENCE) && target.answers == answersBefore) {
            onFault(call, now, false);
        }
    }

    /** Tells the listeners if the target's state has changed. */
    public void reportChange(Consumer<String> listeners) {
        if (target != null) {
            target.reportChange(listeners);
        }
    }

    /** Stops counting the attempt as in flight. It may be called more than once. */
    public void end() {
        if (target != null && !hasEnded) {
            hasEnded = true;
            target.onEnd();
        }
    }
}

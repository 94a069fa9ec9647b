package io.github.retryreactive;

import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.routing.TargetSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * What an operator or a test can change in a policy that is in use: the switch for retries, and the reset. Both also reach the
 * copies that {@code toBuilder()} made, since meters and event streams make their calls through copies. Thread-safe.
 */
final class Controls {
    private final @Nullable Controls original;
    private final List<Resettable> parts = new ArrayList<>();
    private final AtomicBoolean disabled = new AtomicBoolean();
    private final Set<RetryState> waitingToRetry = Collections.newSetFromMap(new ConcurrentHashMap<>());

    // Held weakly, because a program may make either for each call. This object's monitor guards both.
    private final Set<Controls> copies = Collections.newSetFromMap(new WeakHashMap<>(1));
    private final Set<TargetSet<?>> targets = Collections.newSetFromMap(new WeakHashMap<>(1));

    /** When a call with timeouts and a gate or a pacer was last answered. */
    volatile long lastAnswerAt = Long.MIN_VALUE;

    private Controls(RetryPolicy.Builder recipe) {
        original = recipe.original;
        if (recipe.budget instanceof Resettable budget) {
            parts.add(budget);
        }
        if (recipe.gate instanceof Resettable gate) {
            parts.add(gate);
        }
        if (recipe.pacer != null) {
            parts.add(recipe.pacer.share);
        }
        if (recipe.hedge != null) {
            parts.add(recipe.hedge.timing);
        }
    }

    static Controls of(RetryPolicy.Builder recipe) {
        Controls made = new Controls(recipe);
        if (made.original != null) {
            synchronized (made.original) {
                made.original.copies.add(made);
            }
        }
        return made;
    }

    boolean areRetriesDisabled() {
        for (Controls policy = this; policy != null; policy = policy.original) {
            if (policy.disabled.get()) {
                return true;
            }
        }
        return false;
    }

    /** Returns true if this changed the switch. */
    boolean setDisabled(boolean value) {
        return disabled.getAndSet(value) != value;
    }

    /** Notes a call that disabling must end. It is noted before the switch is read, so one of the two sees the other. */
    void onWaitToRetry(RetryState call) {
        waitingToRetry.add(call);
        if (areRetriesDisabled()) {
            call.callOffRetry();
        }
    }

    void onWaitOver(RetryState call) {
        waitingToRetry.remove(call);
    }

    void callOffWaitingRetries() {
        for (Controls policy : withCopies()) {
            for (RetryState call : policy.waitingToRetry) {
                Log.guarded("The subscriber or scheduler of a call whose retry was called off", call::callOffRetry);
            }
        }
    }

    /** Targets belong to no policy, so a reset finds them by the calls that have used them. */
    void onUseOf(TargetSet<?> used) {
        if (used.lastUser != this) {
            for (Controls policy = this; policy != null; policy = policy.original) {
                synchronized (policy) {
                    policy.targets.add(used);
                }
            }
            used.lastUser = this;
        }
    }

    void reset() {
        Set<Resettable> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
        synchronized (this) {
            distinct.addAll(targets);
        }
        for (Controls policy : withCopies()) {
            policy.lastAnswerAt = Long.MIN_VALUE;
            distinct.addAll(policy.parts);
        }
        distinct.forEach(part -> Log.guarded("A budget or gate that was being reset", part::reset));
    }

    private List<Controls> withCopies() {
        List<Controls> all = new ArrayList<>(Collections.singleton(this));
        for (int i = 0; i < all.size(); i++) {
            Controls policy = all.get(i);
            synchronized (policy) {
                all.addAll(policy.copies);
            }
        }
        return all;
    }
}

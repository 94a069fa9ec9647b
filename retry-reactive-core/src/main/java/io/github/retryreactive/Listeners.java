package io.github.retryreactive;

import io.github.retryreactive.internal.log.EventLog;
import io.github.retryreactive.internal.log.EventText;
import io.github.retryreactive.internal.log.Log;
import io.github.retryreactive.internal.log.SilentListener;
import io.github.retryreactive.internal.log.Warnings;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.PerCallListener;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Everyone who hears about a policy's calls: its listeners, or failing that the log. Thread-safe. */
final class Listeners {
    private final String policyName;
    final RetryListener[] all;
    private final boolean perCall;
    private final boolean warnsOfRefusals;
    private final boolean logsStops;
    private final List<Runnable> watched = new ArrayList<>();
    private final Warnings warnings;

    /** Tells the listeners of a change of state. */
    final Consumer<String> ofChanges = this::tellAll;

    Listeners(String policyName, List<RetryListener> listeners, boolean canRefuse) {
        this.policyName = policyName;
        this.all = listeners.toArray(new RetryListener[0]);
        this.perCall = listeners.stream().anyMatch(PerCallListener.class::isInstance);
        this.warnsOfRefusals = listeners.stream().allMatch(SilentListener.class::isInstance);
        this.logsStops = listeners.stream().anyMatch(EventLog.class::isInstance);
        this.warnings = new Warnings(policyName, canRefuse && warnsOfRefusals);
    }

    /** Tells the listeners whenever a call finds that this state has changed. Only while the policy is being made. */
    void watch(String subject, Supplier<? extends Enum<?>> state) {
        if (all.length > 0) {
            AtomicReference<Enum<?>> known = new AtomicReference<>(state.get());
            watched.add(() -> {
                Enum<?> before = known.get();
                Enum<?> now = state.get();
                if (now != before && known.compareAndSet(before, now)) {
                    tellAll(subject + " went from " + before + " to " + now);
                }
            });
        }
    }

    RetryListener[] forCall(Decider.Host host) {
        if (!perCall) {
            return all;
        }
        RetryListener[] own = all.clone();
        for (int i = 0; i < own.length; i++) {
            try {
                if (own[i] instanceof PerCallListener listener) {
                    own[i] = listener.forCall(host::contextValue);
                }
            } catch (Throwable error) {
                Log.ignored("A retry listener", error);
            }
        }
        return own;
    }

    void publish(RetryEvent event, RetryListener[] ofCall) {
        noteStates();
        for (RetryListener listener : ofCall) {
            try {
                listener.onEvent(event);
            } catch (Throwable error) {
                Log.ignored("A retry listener", error);
            }
        }
    }

    void noteStates() {
        for (int i = 0; i < watched.size(); i++) {
            watched.get(i).run();
        }
    }

    void onRefusal(StopReason reason, long now) {
        if (warnsOfRefusals) {
            warnings.onStop(reason, now);
        }
    }

    void onInnerLayersDoing(StopReason reason, String explanation, long now) {
        if (!logsStops) {
            warnings.onInnerLayersDoing(reason, explanation, now);
        }
    }

    /** Logs an operator's change even if no listener does. */
    void onSwitch(String change) {
        if (!logsStops) {
            Log.warn(EventText.about(policyName, change));
        }
        tellAll(change);
    }

    void onStandstill(long now) {
        warnings.onStandstill(now);
    }

    void onUnknownEffect(long now) {
        warnings.onUnknownEffect(now);
    }

    private void tellAll(String change) {
        for (RetryListener listener : all) {
            try {
                listener.onStateChange(policyName, change);
            } catch (Throwable error) {
                Log.ignored("A retry listener", error);
            }
        }
    }
}

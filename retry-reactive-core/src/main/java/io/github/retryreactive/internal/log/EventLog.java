package io.github.retryreactive.internal.log;

import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.StopReason;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * The logging listener. While a gate or a pacer refuses calls, one line for each would flood the log. So it writes the
 * first, counts the rest, and reports the count once a minute and when the state changes.
 */
public final class EventLog implements RetryListener {
    private static final long MINUTE = 60_000_000_000L;

    private final Consumer<String> info;
    private final Consumer<String> warning;
    private final LongSupplier clock;
    private final Map<String, Refusals> byPolicy = new ConcurrentHashMap<>();

    public EventLog(Consumer<String> info, Consumer<String> warning, LongSupplier clock) {
        this.info = info;
        this.warning = warning;
        this.clock = clock;
    }

    @Override
    public void onEvent(RetryEvent event) {
        Refusals counted = byPolicy.get(event.policyName());
        boolean minuteIsOver = counted != null && clock.getAsLong() - counted.since >= MINUTE;
        if (minuteIsOver) {
            sumUp(event.policyName());
        }
        if (event.type() == RetryEvent.Type.RETRY
                || event.type() == RetryEvent.Type.HEDGE
                || event.type() == RetryEvent.Type.REFRESH) {
            info.accept(event.toString());
        } else if (event.type() == RetryEvent.Type.STOP && !isPlainAnswer(event) && !countedAsRefusal(event)) {
            warning.accept(event.toString());
        }
    }

    /** A 4xx such as a 404 on the first attempt is the service's answer, and the policy had no part in it. */
    private static boolean isPlainAnswer(RetryEvent stop) {
        int status = stop.status().orElse(0);
        return status / 100 == 4
                && status != 429
                && stop.attempt() == 1
                && stop.stopReason().orElse(null) == StopReason.NOT_RETRYABLE
                && !stop.explanation().isPresent();
    }

    private boolean countedAsRefusal(RetryEvent stop) {
        if (!(stop.failure().orElse(null) instanceof CallRejectedException)) {
            return false;
        }
        AtomicBoolean first = new AtomicBoolean();
        byPolicy.compute(stop.policyName(), (name, counted) -> {
            first.set(counted == null);
            return counted == null
                    ? new Refusals(clock.getAsLong(), 0)
                    : new Refusals(counted.since, counted.count + 1);
        });
        return !first.get();
    }

    @Override
    public void onStateChange(String policyName, String change) {
        sumUp(policyName);
        warning.accept(EventText.about(policyName, change));
    }

    private void sumUp(String policyName) {
        Refusals counted = byPolicy.remove(policyName);
        if (counted != null && counted.count > 0) {
            warning.accept(EventText.about(
                    policyName,
                    counted.count + (counted.count == 1 ? " more call was" : " more calls were") + " refused"));
        }
    }

    private static final class Refusals {
        final long since;
        final long count;

        Refusals(long since, long count) {
            this.since = since;
            this.count = count;
        }
    }
}

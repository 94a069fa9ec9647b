package io.github.retryreactive.micrometer;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.log.SilentListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * Counts one policy's events. Every counter starts at zero, because a rate misses the increment that creates a series,
 * and the first stop for a reason is the one worth an alert.
 */
final class CallMeters implements SilentListener {
    private final Counter successes;
    private final Counter cancellations;
    private final Map<StopReason, Counter> stops = new EnumMap<>(StopReason.class);
    private final DistributionSummary attempts;
    private final Counter cost;
    private final Counter retries;
    private final Timer waits;
    private final Counter hedges;
    private final Counter hedgesWon;
    private final Counter refreshes;
    private final Timer waitsInLine;

    CallMeters(MeterRegistry registry, Tags tags) {
        successes = calls(registry, tags, "success", "none");
        cancellations = calls(registry, tags, "cancelled", "none");
        for (StopReason reason : StopReason.values()) {
            stops.put(reason, calls(registry, tags, "stopped", reason.name().toLowerCase(Locale.ROOT)));
        }
        attempts = DistributionSummary.builder("retryreactive.call.attempts")
                .description("Attempts made by each call that ended")
                .serviceLevelObjectives(1, 2, 3, 5, 10)
                .tags(tags)
                .register(registry);
        cost = Counter.builder("retryreactive.cost")
                .description("Cost of the attempts of the calls that ended, if they were given a cost")
                .tags(tags)
                .register(registry);
        retries = Counter.builder("retryreactive.retries")
                .description("Retries that were scheduled")
                .tags(tags)
                .register(registry);
        waits = Timer.builder("retryreactive.waits")
                .description("Waits that were scheduled before retries")
                .tags(tags)
                .register(registry);
        hedges = Counter.builder("retryreactive.hedges")
                .description("Hedges that were sent")
                .tags(tags)
                .register(registry);
        hedgesWon = Counter.builder("retryreactive.hedges.won")
                .description("Calls whose result came from a hedge")
                .tags(tags)
                .register(registry);
        refreshes = Counter.builder("retryreactive.refreshes")
                .description("Refreshes that were started, however many calls shared each")
                .tags(tags)
                .register(registry);
        waitsInLine = Timer.builder("retryreactive.pacer.waits")
                .description("Waits in the pacer's line that ended with the attempt's turn")
                .tags(tags)
                .register(registry);
    }

    private static Counter calls(MeterRegistry registry, Tags tags, String outcome, String reason) {
        return Counter.builder("retryreactive.calls")
                .description("Calls that ended")
                .tags(tags.and("outcome", outcome, "reason", reason))
                .register(registry);
    }

    @Override
    public void onEvent(RetryEvent event) {
        switch (event.type()) {
            case RETRY -> {
                retries.increment();
                waits.record(event.delay());
            }
            case HEDGE -> hedges.increment();
            case REFRESH -> refreshes.increment();
            case QUEUED -> {} // The pacer's gauge counts the calls in the line.
            case DEQUEUED -> waitsInLine.record(event.delay());
            case SUCCESS -> {
                ended(event, successes);
                if (event.wonByHedge()) {
                    hedgesWon.increment();
                }
            }
            case CANCEL -> ended(event, cancellations);
            case STOP ->
                ended(event, Objects.requireNonNull(stops.get(event.stopReason().orElseThrow())));
        }
    }

    private void ended(RetryEvent event, Counter calls) {
        calls.increment();
        attempts.record(event.attempt());
        cost.increment((double) event.cost());
    }
}

package io.github.retryreactive.micrometer;

import io.github.retryreactive.Targets.State;
import io.github.retryreactive.Targets.Status;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;

/** The meters of one target. Targets that have the same name are added up. Any thread may read it, but only one may update it. */
final class TargetMeters {
    private final MeterRegistry registry;
    private final Runnable refresh;
    private final List<Meter> meters = new ArrayList<>();

    private volatile Reading reading = new Reading(List.of(), 0, 0);

    private record Reading(List<Status> latest, long attempts, long failures) {}

    /** Registers the meters, each of which runs {@code refresh} before it is read. */
    TargetMeters(MeterRegistry registry, Tags tags, Runnable refresh) {
        this.registry = registry;
        this.refresh = refresh;
        for (State state : State.values()) {
            meters.add(Gauge.builder(
                            "retryreactive.target.state", () -> sum(read().latest(), it -> it.state() == state ? 1 : 0))
                    .description("1 for the state of the target as of its latest attempt, otherwise 0")
                    .tags(tags.and("state", state.name().toLowerCase(Locale.ROOT)))
                    .register(registry));
        }
        meters.add(Gauge.builder("retryreactive.target.inflight", () -> sum(read().latest(), Status::inFlight))
                .description("Attempts that are running at the target")
                .tags(tags)
                .register(registry));
        // A counter holds its object weakly, so these functions hold this one themselves.
        meters.add(FunctionCounter.builder("retryreactive.target.attempts", this, it -> read().attempts())
                .description("Attempts that have gone to the target")
                .tags(tags)
                .register(registry));
        meters.add(FunctionCounter.builder("retryreactive.target.failures", this, it -> read().failures())
                .description("Attempts that failed through the target's fault")
                .tags(tags)
                .register(registry));
    }

    private Reading read() {
        refresh.run();
        return reading;
    }

    void update(List<Status> latest) {
        Reading before = reading;
        reading = new Reading(
                latest,
                before.attempts() + growth(before.latest(), latest, Status::attempts),
                before.failures() + growth(before.latest(), latest, Status::failures));
    }

    /** A target that leaves the list and returns between two readings counts from zero again, but a counter must not fall. */
    private static long growth(List<Status> before, List<Status> now, ToLongFunction<Status> count) {
        return Math.max(0, sum(now, count) - sum(before, count));
    }

    private static long sum(List<Status> all, ToLongFunction<Status> part) {
        return all.stream().mapToLong(part).sum();
    }

    void remove() {
        meters.forEach(registry::remove);
    }
}

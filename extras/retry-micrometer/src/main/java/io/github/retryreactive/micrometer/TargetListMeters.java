package io.github.retryreactive.micrometer;

import static java.util.stream.Collectors.groupingBy;

import io.github.retryreactive.Targets;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps a registry's meters in step with a list of targets that may change. It does so whenever the registry reads one of
 * them, so it needs no timer and adds nothing to a call. Thread-safe.
 */
final class TargetListMeters {
    /** A scrape reads seven meters for each target. Reading a longer list for each of them would take quadratic time. */
    private static final int SHORT_LIST = 32;

    private static final long NANOS_TO_REUSE_A_LONG_LIST = 1_000_000_000;

    private final MeterRegistry registry;
    private final Tags tags;

    /** Weak, as a gauge's reference to a budget or a gate is. */
    private final WeakReference<Targets<?>> targets;

    /** Guards the two fields below it. A reader never waits for it, because it may hold one of the registry's locks. */
    private final AtomicBoolean updating = new AtomicBoolean();

    private final Map<String, TargetMeters> byName = new HashMap<>();
    private long updatedAt;
    private volatile int listed;

    TargetListMeters(MeterRegistry registry, Tags tags, Targets<?> targets) {
        this.registry = registry;
        this.tags = tags;
        this.targets = new WeakReference<>(targets);
    }

    /** The gauge of the list's size is there even while the list is empty, so the first target is noticed too. */
    void register() {
        refresh();
        Gauge.builder("retryreactive.targets.listed", () -> {
                    refresh();
                    return listed;
                })
                .description("Targets that are listed")
                .tags(tags)
                .register(registry);
    }

    private void refresh() {
        if (!updating.compareAndSet(false, true)) {
            return;
        }
        try {
            long now = registry.config().clock().monotonicTime();
            if (listed <= SHORT_LIST || now - updatedAt >= NANOS_TO_REUSE_A_LONG_LIST) {
                updatedAt = now;
                update();
            }
        } finally {
            updating.set(false);
        }
    }

    private void update() {
        Targets<?> source = targets.get();
        List<Targets.Status> all;
        try {
            all = source == null ? List.of() : source.status();
        } catch (RuntimeException unreadable) {
            return; // The calls report a supplier's failure, and the meters keep their last values.
        }
        listed = all.size();
        Map<String, List<Targets.Status>> current = all.stream().collect(groupingBy(Targets.Status::name));
        // Adding comes first, because Prometheus unregisters a meter's name when its last series goes.
        current.forEach((name, status) -> byName.computeIfAbsent(
                        name, added -> new TargetMeters(registry, tags.and("target", added), this::refresh))
                .update(status));
        byName.forEach((name, meters) -> {
            if (!current.containsKey(name)) {
                meters.remove();
            }
        });
        byName.keySet().retainAll(current.keySet());
    }
}

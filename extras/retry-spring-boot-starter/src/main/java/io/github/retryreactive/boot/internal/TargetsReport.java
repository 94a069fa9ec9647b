package io.github.retryreactive.boot.internal;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.github.retryreactive.Targets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Describes one service's targets for Actuator, as they were when this was made. */
final class TargetsReport {
    private final List<Targets.Status> all;

    TargetsReport(Targets<?> targets) {
        all = statusOf(targets);
    }

    /** Calls have no target while the supplier fails. Its exception would also make the health indicator DOWN. */
    private static List<Targets.Status> statusOf(Targets<?> targets) {
        try {
            return targets.status();
        } catch (RuntimeException unreadable) {
            return List.of();
        }
    }

    List<Map<String, Object>> each() {
        return all.stream().map(TargetsReport::describe).toList();
    }

    private static Map<String, Object> describe(Targets.Status target) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("name", target.name());
        report.put("state", stateOf(target));
        report.put("inFlight", target.inFlight());
        report.put("attempts", target.attempts());
        report.put("failures", target.failures());
        return report;
    }

    Map<String, Long> countByState() {
        return all.stream().collect(groupingBy(TargetsReport::stateOf, TreeMap::new, counting()));
    }

    boolean hasHealthyTarget() {
        return all.stream().anyMatch(target -> target.state() == Targets.State.HEALTHY);
    }

    private static String stateOf(Targets.Status target) {
        return Names.dashed(target.state().name());
    }
}

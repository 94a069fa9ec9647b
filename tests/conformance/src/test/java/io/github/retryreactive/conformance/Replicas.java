package io.github.retryreactive.conformance;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;

/** Targets that each play a line of a {@link Script}. By default, one answers with its name after 10 ms. */
final class Replicas {
    /** Each attempt, as {@code 100 b}. */
    final List<String> attempts = new ArrayList<>();

    final Targets<String> targets;

    private final Rig rig;
    private final Map<String, Supplier<String>> lines = new HashMap<>();
    private final List<Probe> calls = new ArrayList<>();

    Replicas(Rig rig, Targets<String> targets) {
        this.rig = rig;
        this.targets = targets;
    }

    static Replicas spread(Rig rig, String... names) {
        return new Replicas(rig, Targets.spread(List.of(names)));
    }

    static Replicas inOrder(Rig rig, String... names) {
        return new Replicas(rig, Targets.inOrder(List.of(names)));
    }

    static RetryPolicy seeded(RetryPolicy.Builder policy) {
        return policy.random(new SplittableRandom(1)::nextDouble).build();
    }

    Replicas set(String name, String line) {
        return set(name, () -> line);
    }

    Replicas set(String name, Supplier<String> line) {
        lines.put(name, line);
        return this;
    }

    void heal(String name) {
        lines.remove(name);
    }

    Publisher<String> at(String name) {
        attempts.add(rig.now() + " " + name);
        return rig.script(lines.containsKey(name) ? lines.get(name).get() : "+10 " + name + " .");
    }

    Probe start(RetryPolicy policy) {
        Probe call = rig.subscribe(rig.surface.across(targets, this::at, new Setup(policy)), Long.MAX_VALUE);
        calls.add(call);
        return call;
    }

    /** Runs one call for as long as any test's does, and returns its signals. */
    List<String> run(RetryPolicy.Builder policy) {
        Probe call = start(seeded(policy));
        rig.runOut();
        return call.signals();
    }

    /** Starts calls with a gap of some milliseconds after each. */
    void load(RetryPolicy policy, int count, long gap) {
        for (int i = 0; i < count; i++) {
            start(policy);
            if (gap > 0) {
                rig.advance(gap);
            }
        }
    }

    /** Returns how many attempts went to a target from one time up to another. */
    long count(String name, long from, long until) {
        return attempts.stream()
                .map(attempt -> attempt.split(" ", 2))
                .filter(attempt -> attempt[1].equals(name))
                .mapToLong(attempt -> Long.parseLong(attempt[0]))
                .filter(time -> time >= from && time < until)
                .count();
    }

    long count(String name) {
        return count(name, 0, Long.MAX_VALUE);
    }

    /** Returns how many calls have not completed. */
    long lost() {
        return calls.stream()
                .filter(call -> call.signals().stream().noneMatch(signal -> signal.endsWith(" .")))
                .count();
    }

    Targets.Status status(String name) {
        return targets.status().stream()
                .filter(status -> status.name().equals(name))
                .findFirst()
                .orElseThrow();
    }
}

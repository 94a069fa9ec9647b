package io.github.retryreactive.simulator.replicas;

import static io.github.retryreactive.simulator.replicas.DialogueServer.Behavior.fixed;
import static io.github.retryreactive.simulator.replicas.DialogueServer.Behavior.slowing;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;

import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.replicas.DialogueServer.Behavior;
import java.util.Locale;
import java.util.function.Function;

/**
 * Nine scenarios of Palantir's Dialogue, rebuilt from the parameters in its {@code SimulationTest} at commit 6291a1d.
 * The arguments are the client processes, the calls a second, the seconds of calling, and the second of the abort.
 */
enum DialogueScenario {
    SIMPLEST_POSSIBLE_CASE(10, 11, 1_200, 3_600),
    SLOWDOWN_AND_ERROR_THRESHOLDS(10, 500, 20, 600),
    SLOW_503S_THEN_REVERT(10, 200, 15, 600),
    FAST_503S_THEN_REVERT(10, 500, 90, 600),
    SHORT_OUTAGE_ON_ONE_NODE(1, 20, 80, 180),
    DRASTIC_SLOWDOWN(10, 200, 20, 600),
    ALL_NODES_500(10, 100, 20, 600),
    BLACK_HOLE(10, 200, 10, 30),
    LIVE_RELOADING(10, 250, 10, 600);

    final int processes;

    private final int perSecond;
    private final int seconds;
    private final int abortAt;

    DialogueScenario(int processes, int perSecond, int seconds, int abortAt) {
        this.processes = processes;
        this.perSecond = perSecond;
        this.seconds = seconds;
        this.abortAt = abortAt;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    String method() {
        return this == SLOWDOWN_AND_ERROR_THRESHOLDS ? "GET" : "POST";
    }

    Outcome play(Run run, Function<Cluster, Clients> clients) {
        Cluster cluster = newCluster();
        run.events().after(ofSeconds(abortAt).toNanos(), run.events()::clear);
        return new Traffic(run, cluster, clients.apply(cluster), processes, perSecond * seconds).evenly(perSecond);
    }

    private Cluster newCluster() {
        return switch (this) {
            case SIMPLEST_POSSIBLE_CASE -> threeSpeeds(millis -> fixed(200, ofMillis(millis)));
            case SLOWDOWN_AND_ERROR_THRESHOLDS ->
                threeSpeeds(millis -> slowing(200, ofMillis(millis), 30).failingAbove(40));
            case SLOW_503S_THEN_REVERT ->
                oneOfTwo(slowing(200, ofMillis(60), 60), slowing(503, ofSeconds(1), 60), 3, 10);
            case FAST_503S_THEN_REVERT -> oneOfTwo(fixed(200, ofMillis(120)), fixed(503, ofNanos(10)), 3, 60);
            case SHORT_OUTAGE_ON_ONE_NODE -> oneOfTwo(fixed(200, ofSeconds(2)), fixed(500, ofNanos(10)), 30, 50);
            case DRASTIC_SLOWDOWN -> oneOfTwo(slowing(200, ofMillis(60), 60), slowing(200, ofSeconds(10), 60), 3, 10);
            case ALL_NODES_500 -> {
                Behavior broken = fixed(500, ofMillis(600));
                Behavior well = fixed(200, ofMillis(600));
                yield Cluster.of(new DialogueServer(broken).from(10, well), new DialogueServer(broken).from(10, well));
            }
            case BLACK_HOLE -> oneOfTwo(fixed(200, ofMillis(600)), fixed(200, ofDays(1)), 3, abortAt);
            case LIVE_RELOADING -> {
                Behavior broken = slowing(500, ofMillis(600), 60);
                Behavior well = slowing(200, ofMillis(600), 60);
                yield Cluster.of(new DialogueServer(well), new DialogueServer(broken), new DialogueServer(well))
                        .withLastJoiningAt(ofSeconds(5));
            }
        };
    }

    private static Cluster threeSpeeds(Function<Integer, Behavior> taking) {
        return Cluster.of(
                new DialogueServer(taking.apply(600)),
                new DialogueServer(taking.apply(800)),
                new DialogueServer(taking.apply(1_000)));
    }

    /** Returns two servers, of which the second is in trouble between two times in seconds. */
    private static Cluster oneOfTwo(Behavior usual, Behavior trouble, int from, int until) {
        return Cluster.of(
                new DialogueServer(usual),
                new DialogueServer(usual).from(from, trouble).from(until, usual));
    }
}

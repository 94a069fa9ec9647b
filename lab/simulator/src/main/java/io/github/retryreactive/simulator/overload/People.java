package io.github.retryreactive.simulator.overload;

import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.engine.Timeline;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import org.HdrHistogram.Histogram;

/** Calls that come at random to 20 workers of 50 ms behind an endless queue, through 30 s of trouble. */
final class People {
    static final List<String> HEADINGS = List.of("Output in the trouble", "Calls fail for (s)", "p50 (ms)");
    static final double TIMEOUT = 1;

    private static final double FROM = 20;
    private static final double UNTIL = 50;
    private static final double AFTER = 200;

    final Timeline timeline = new Timeline(Duration.ofSeconds(1));

    private final Trouble trouble;
    private final Run run;
    private final Capacity capacity;
    private final Server server;
    private final Histogram millisInTrouble = new Histogram(3);
    private double lastFailureAt;

    /** The loads are shares of the capacity with all workers. */
    record Trouble(String name, double usualLoad, double load, int workersAway, int processes) {
        static List<Trouble> listed() {
            return List.of(
                    new Trouble("Load from 0.7 to 2", 0.7, 2, 0, 1),
                    new Trouble("The same, ten processes", 0.7, 2, 0, 10),
                    new Trouble("Load 0.95, 15 workers away", 0.95, 0.95, 15, 1));
        }
    }

    People(Trouble trouble, Run run) {
        this.trouble = trouble;
        this.run = run;
        this.capacity = Capacity.queueing(20, 0.05).with(new Capacity.Dip(FROM, UNTIL, trouble.workersAway));
        this.server = new Server(capacity, run);
    }

    /** Returns the cells under {@link #HEADINGS}. */
    List<String> play() {
        nextCall();
        run.events().drain();
        double possible = capacity.perSecondAt(FROM) * (UNTIL - FROM);
        double failing = Math.max(0, lastFailureAt - UNTIL);
        return List.of(
                Text.format("%.0f%%", 100 * millisInTrouble.getTotalCount() / possible),
                failing >= AFTER ? Text.format("over %.0f", AFTER) : Text.format("%.0f", Math.ceil(failing)),
                Text.format("%,d", millisInTrouble.getValueAtPercentile(50)));
    }

    private void nextCall() {
        if (seconds() < UNTIL + AFTER) {
            new Person().start();
            double rate = capacity.perSecondAt(0) * (isInTrouble() ? trouble.load : trouble.usualLoad);
            run.events().after((long) (run.world().nextExponential() / rate * 1e9), this::nextCall);
        }
    }

    private boolean isInTrouble() {
        return seconds() >= FROM && seconds() < UNTIL;
    }

    private double seconds() {
        return run.events().now() / 1e9;
    }

    private final class Person extends Caller {
        private final double startedAt = seconds();

        Person() {
            super(run, run.world().nextInt(trouble.processes), TIMEOUT);
        }

        @Override
        protected void send() {
            timeline.addRequest(run.events().now());
            request(server::take, outcome -> {});
        }

        @Override
        protected void ended(boolean succeeded) {
            if (!succeeded) {
                lastFailureAt = seconds();
                return;
            }
            timeline.addSuccess(run.events().now());
            if (isInTrouble()) {
                millisInTrouble.recordValue((long) ((seconds() - startedAt) * 1e3));
            }
        }
    }
}

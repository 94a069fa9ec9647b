package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.engine.Client;
import io.github.retryreactive.simulator.engine.EventQueue;
import io.github.retryreactive.simulator.engine.Luck;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.engine.Timeline;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import org.HdrHistogram.Histogram;

/** Calls that come at random, to a service that takes half as many again, and gives 503 beyond that or while away. */
final class Steady {
    static final List<String> HEADINGS =
            List.of("Lost", "Load in outage", "Fail within 100 ms", "Lost 5 s after", "p99 of successes (ms)");

    private static final double BEFORE = 20;
    private static final double AFTER = 30;

    final Timeline timeline = new Timeline(Duration.ofSeconds(1));

    private final Case scenario;
    private final Run run;
    private final EventQueue events;
    private final Limiter limiter;
    private final Histogram microseconds = new Histogram(3);
    private long lost;
    private long lostLate;
    private long callsInOutage;
    private long requestsInOutage;
    private long failedFast;

    /**
     * What the traffic meets.
     *
     * @param away the seconds for which the service is away
     * @param failing the share of requests that fail at random
     */
    record Case(String name, int rate, int processes, double away, double failing) {
        static List<Case> listed() {
            return List.of(
                    new Case("Away 0.3 s", 200, 1, 0.3, 0),
                    new Case("Away 1.5 s", 200, 1, 1.5, 0),
                    new Case("Away 300 s", 200, 1, 300, 0),
                    new Case("4,000/s from 100 processes, away 30 s", 4_000, 100, 30, 0),
                    new Case("3% fail", 200, 1, 0, 0.03),
                    new Case("20% fail", 200, 1, 0, 0.2),
                    new Case("40% fail", 200, 1, 0, 0.4));
        }

        long calls() {
            return (long) (rate * (BEFORE + away + AFTER));
        }
    }

    Steady(Case scenario, Run run) {
        this.scenario = scenario;
        this.run = run;
        this.events = run.events();
        this.limiter = Limiter.bucket(time -> 1.5 * scenario.rate() * time, 0.15 * scenario.rate());
    }

    /** Returns the cells under {@link #HEADINGS}. */
    List<String> play() {
        nextCall();
        events.drain();
        boolean outage = callsInOutage > 0;
        return List.of(
                Text.format("%,d", lost),
                outage ? Text.format("%.4fx", (double) requestsInOutage / callsInOutage) : "-",
                outage ? Text.format("%.0f%%", 100.0 * failedFast / callsInOutage) : "-",
                outage ? Text.format("%,d", lostLate) : "-",
                Text.format("%,.0f", microseconds.getValueAtPercentile(99) / 1e3));
    }

    private void nextCall() {
        if (seconds() < BEFORE + scenario.away() + AFTER) {
            new Caller().start();
            events.after((long) (run.world().nextExponential() / scenario.rate() * 1e9), this::nextCall);
        }
    }

    private double seconds() {
        return events.now() / 1e9;
    }

    private boolean isAway(double time) {
        return time >= BEFORE && time < BEFORE + scenario.away();
    }

    private final class Caller extends Client {
        private final double startedAt = seconds();

        Caller() {
            super(run, run.world().nextInt(scenario.processes()));
        }

        @Override
        protected void send() {
            events.after(run.trip(), this::arrive);
        }

        private void arrive() {
            timeline.addRequest(events.now());
            boolean away = isAway(seconds());
            requestsInOutage += away ? 1 : 0;
            if (away || run.world().nextDouble() < scenario.failing() || limiter.refuse(seconds(), 0, 1) > 0) {
                events.after(5_000_000, this::fail);
            } else {
                events.after((long) Luck.work(run.world(), 20e6), this::succeed);
            }
        }

        @Override
        protected void ended(boolean succeeded) {
            double took = seconds() - startedAt;
            callsInOutage += isAway(startedAt) ? 1 : 0;
            if (succeeded) {
                timeline.addSuccess(events.now());
                microseconds.recordValue((long) (took * 1e6));
                return;
            }
            lost++;
            failedFast += isAway(startedAt) && took < 0.1 ? 1 : 0;
            lostLate += startedAt >= BEFORE + scenario.away() + 5 ? 1 : 0;
        }
    }
}

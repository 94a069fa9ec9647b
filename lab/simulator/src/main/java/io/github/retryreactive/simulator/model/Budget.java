package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What a budget saves a service that is down, and what it costs the callers of one that is partly down. */
@Command(
        name = "budget",
        description = "1,000 calls in turn to a service that is down, with and without a budget.",
        footer = """

                Each call has 4 attempts. With --sweep, the rows use interactive(), and both budgets are (0.1, 0.1, 60 \
                s). One failure in three is what a proxy gives if it picks among three replicas and one is bad. "First \
                at" is the lowest failure rate that brings the worst load.""")
public final class Budget extends DeadService {
    private static final long SWEEP_NANOS = Duration.ofMinutes(10).toNanos();

    @Option(
            names = "--sweep",
            description = "Spreads the calls over ten minutes, and fails requests at random, at each rate from 0 to"
                    + " 100%%. For 100 calls a second, add --clients 60,000.")
    private boolean sweep;

    /** The share of requests that fail in the sweep's current run. */
    private double failureRate;

    public Budget() {
        super(1_000);
    }

    @Override
    List<Contender> reference() {
        return sweep
                ? List.of(
                        parser.parse("No budget", "interactive budget=none"),
                        parser.parse("window", "interactive"),
                        parser.parse("refunding", "interactive budget=refunding"),
                        parser.parse(
                                "refunding, 20 attempts", "interactive budget=refunding attempts=20 max-elapsed=1min"))
                : List.of(
                        parser.parse("No budget", "budget=none"),
                        parser.parse("ratio(0.1, 10)", "budget=ratio:0.1:10"));
    }

    @Override
    String describe() {
        return sweep
                ? Text.format(
                        "%,d calls over ten minutes, with requests failing at random. Load is requests per call.",
                        clients)
                : super.describe();
    }

    @Override
    boolean hasLuckOfItsOwn() {
        return sweep;
    }

    @Override
    protected void simulate(Results results, Progress progress) {
        if (!sweep) {
            super.simulate(results, progress);
            return;
        }
        Table table = new Table(
                caption(),
                "Policy",
                List.of(
                        "Served, 1 in 3 failing",
                        "Load, 1 in 3 failing",
                        "Load, all failing",
                        "Worst load",
                        "First at"));
        for (Contender contender : policies.contenders(parser, reference())) {
            table.add(
                    contender.name(),
                    results.attempt(contender.name(), () -> sweptRow(contender, progress))
                            .orElse(List.of()));
        }
        results.add(table);
    }

    private List<String> sweptRow(Contender contender, Progress progress) {
        // Rounded, so that noise does not decide where a flat curve peaks.
        List<Double> loads = IntStream.rangeClosed(0, 100)
                .mapToObj(percent -> perCall(Column.REQUESTS, percent / 100.0, contender, progress))
                .map(load -> Math.round(100 * load) / 100.0)
                .toList();
        Double worst = Collections.max(loads);
        return List.of(
                Text.format("%.1f%%", 100 * perCall(Column.SUCCEEDED, 1 / 3.0, contender, progress)),
                Text.format("%.2f", perCall(Column.REQUESTS, 1 / 3.0, contender, progress)),
                Text.format("%.2f", loads.get(100)),
                Text.format("%.2f", worst),
                loads.indexOf(worst) + "%");
    }

    private double perCall(Column column, double rate, Contender contender, Progress progress) {
        failureRate = rate;
        return measure(contender, progress).mean(column) / clients;
    }

    @Override
    List<Column> columns() {
        return sweep ? List.of(Column.REQUESTS, Column.SUCCEEDED) : super.columns();
    }

    @Override
    void begin(Trial trial) {
        if (sweep) {
            callSteadily(trial, 1);
        } else {
            super.begin(trial);
        }
    }

    private void callSteadily(Trial trial, int number) {
        new Trial.Member(trial) {
            @Override
            void attempt() {
                boolean fails = trial.run.world().nextDouble() < failureRate;
                trial.run.events().after(trial.run.trip(), fails ? this::fail : this::succeed);
            }
        }.start();
        if (number < clients) {
            trial.run.events().after(SWEEP_NANOS / clients, () -> callSteadily(trial, number + 1));
        }
    }
}

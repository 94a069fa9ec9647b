package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.input.PolicyParser;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Series;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A model in which each of a number of clients makes one call. It is run many times for each policy. */
abstract class CrowdModel extends ModelCommand {
    private static final int MOST_CLIENTS = 2_000_000;

    final PolicyParser parser;
    private final int usualClients;
    private final int usualRuns;

    @Option(names = "--clients", paramLabel = "N", description = "Each makes one call. Default: ${DEFAULT-VALUE}.")
    int clients;

    @Option(
            names = "--processes",
            paramLabel = "N",
            description =
                    "The clients are dealt out to these, each with its own budget, gate and pacer. Default: ${DEFAULT-VALUE}.")
    private int processes = 1;

    @Option(names = "--runs", paramLabel = "N", description = "Default: the model's own, and fewer for more clients.")
    private @Nullable Integer runs;

    CrowdModel(int usualClients, int usualRuns, PolicyParser parser) {
        this.clients = usualClients;
        this.usualClients = usualClients;
        this.usualRuns = usualRuns;
        this.parser = parser;
    }

    /** Checks the model's own options, and states them. */
    abstract String describe();

    abstract List<Contender> reference();

    abstract List<Column> columns();

    /** The stretch of time in which requests are counted together. */
    abstract Duration bucket();

    /** Starts the clients. */
    abstract void begin(Trial trial);

    /** Whether runs differ even when the policy draws no jitter. */
    boolean hasLuckOfItsOwn() {
        return false;
    }

    @Override
    protected void simulate(Results results, Progress progress) {
        Table table = new Table(
                caption(), "Policy", columns().stream().map(Column::heading).toList());
        for (Contender contender : policies.contenders(parser, reference())) {
            Optional<Measured> measured = results.attempt(contender.name(), () -> measure(contender, progress));
            table.add(contender.name(), measured.map(Measured::cells).orElse(List.of()));
            measured.ifPresent(found -> results.add(Series.of(contender.name(), found.first().timeline)));
        }
        results.add(table);
    }

    final String caption() {
        Values.within("--clients", clients, 1, MOST_CLIENTS);
        Values.within("--processes", processes, 1, clients);
        return describe()
                + (runs() == 1 ? "" : Text.format("\nMeans of %,d runs; any +/- is the deviation of one run.", runs()));
    }

    final Measured measure(Contender contender, Progress progress) {
        SplittableRandom seeds = new SplittableRandom(seed);
        Map<Column, Sample> samples = new LinkedHashMap<>();
        columns().forEach(column -> samples.put(column, new Sample()));
        Trial first = play(contender, seeds.nextLong(), 1, progress, samples);
        boolean runsDiffer = first.run.drewJitter() || hasLuckOfItsOwn();
        for (int number = 2; runsDiffer && number <= runs(); number++) {
            play(contender, seeds.nextLong(), number, progress, samples);
        }
        return new Measured(samples, first);
    }

    int usualRuns() {
        return usualRuns;
    }

    private int runs() {
        return runs != null
                ? Values.within("--runs", runs, 1, 100_000)
                : Math.max(1, usualRuns() * usualClients / Math.max(clients, usualClients));
    }

    private Trial play(Contender contender, long runSeed, int number, Progress progress, Map<Column, Sample> samples) {
        Run run = new Run(
                contender,
                processes,
                runSeed,
                maxRequests(clients),
                going -> progress.show(() -> Text.format(
                        "Run %,d of %,d, request %,d: %s", number, runs(), going.requests(), contender.name())));
        Trial trial = new Trial(run, clients, bucket());
        begin(trial);
        run.events().drain();
        samples.forEach((column, sample) -> sample.add(column.figure().applyAsDouble(trial)));
        return trial;
    }

    /** One policy's figures over all runs, and its first run. */
    record Measured(Map<Column, Sample> samples, Trial first) {
        List<String> cells() {
            return samples.entrySet().stream()
                    .map(entry -> entry.getKey().cell().apply(entry.getValue(), first))
                    .toList();
        }

        double mean(Column column) {
            return Objects.requireNonNull(samples.get(column)).mean();
        }
    }
}

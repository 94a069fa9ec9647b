package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.input.PolicyParser;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;

/** Clients that failed together, and how closely together they come back. */
@Command(
        name = "waves",
        description = "1,000 clients fail together and retry six times: how high are the waves?",
        footer = """

                Every retry fails too. Backoff runs from 1 s to 30 s.""")
public final class Waves extends CrowdModel {
    public Waves() {
        super(1_000, 100, new PolicyParser("7", Duration.ofSeconds(1), Duration.ofSeconds(30)));
    }

    @Override
    String describe() {
        return Text.format("%,d clients fail at time 0, and so do all their retries.", clients);
    }

    @Override
    List<Contender> reference() {
        return List.of(
                parser.parse("No jitter", "backoff=exponential"),
                parser.parse("Equal jitter", "backoff=equal"),
                parser.parse("Full jitter", "backoff=full"));
    }

    @Override
    List<Column> columns() {
        return List.of(
                Column.mean("Retries", 0, Trial::retries),
                Column.mean("Most in 250 ms", 0, Trial::mostRetriesInBucket));
    }

    @Override
    Duration bucket() {
        return Duration.ofMillis(250);
    }

    @Override
    void begin(Trial trial) {
        for (int i = 0; i < trial.clients; i++) {
            new Trial.Doomed(trial).start();
        }
    }
}

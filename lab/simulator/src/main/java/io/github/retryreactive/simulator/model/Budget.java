package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import java.util.List;
import picocli.CommandLine.Command;

/** What a budget saves a service that is down. */
@Command(name = "budget", description = "1,000 calls in turn to a service that is down, with and without a budget.")
public final class Budget extends DeadService {
    public Budget() {
        super(1_000);
    }

    @Override
    List<Contender> reference() {
        return List.of(parser.parse("No budget", "budget=none"), parser.parse("ratio(0.1, 10)", "budget=ratio:0.1:10"));
    }
}

package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.model.ServiceChain.Load;
import io.github.retryreactive.simulator.model.ServiceChain.Signals;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** How retries multiply when every layer of a system makes them. */
@Command(
        name = "layers",
        description = "Retry loops and services multiply retries, unless they tell each other.",
        footer = """

                The first table is for nested retry loops that know nothing of each other. This library's own \
                operators tell each other when they have retried, so they do not multiply like this. The second table \
                is for a chain of services, with and without the signals between them.""")
public final class Layers extends DeadService {
    public Layers() {
        super(1);
    }

    @Override
    List<Contender> reference() {
        return List.of(
                parser.parse("3 layers of 4 attempts", "layers=3 attempts=4"),
                parser.parse("5 layers of 3 attempts", "layers=5 attempts=3"),
                parser.parse("3 layers of 4, wrapFinalError()", "layers=3 attempts=4 wrap=true"),
                parser.parse("5 layers of 3, wrapFinalError()", "layers=5 attempts=3 wrap=true"));
    }

    @Override
    protected void simulate(Results results, Progress progress) {
        super.simulate(results, progress);
        Table table = new Table(ServiceChain.DESCRIPTION, "Chain", List.of("On 503", "On a hang", "Late on a hang"));
        for (int services : List.of(3, 5)) {
            for (Signals signals : Signals.values()) {
                Load failing = ServiceChain.run(services, signals, false);
                Load hanging = ServiceChain.run(services, signals, true);
                table.add(
                        services + " services, " + signals.label,
                        Stream.of(failing.requests(), hanging.requests(), hanging.late())
                                .map(count -> Text.format("%,d", count))
                                .toList());
            }
        }
        results.add(table);
    }
}

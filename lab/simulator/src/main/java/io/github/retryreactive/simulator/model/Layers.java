package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import java.util.List;
import picocli.CommandLine.Command;

/** How retries multiply when every layer of a system makes them. */
@Command(name = "layers", description = "Nested retry loops multiply, unless each wraps its final error.")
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
}

package io.github.retryreactive.simulator;

import io.github.retryreactive.simulator.gauntlet.Gauntlet;
import io.github.retryreactive.simulator.hedge.Hedging;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.model.Budget;
import io.github.retryreactive.simulator.model.Contention;
import io.github.retryreactive.simulator.model.Herd;
import io.github.retryreactive.simulator.model.Layers;
import io.github.retryreactive.simulator.model.Meltdown;
import io.github.retryreactive.simulator.model.Waves;
import io.github.retryreactive.simulator.output.Text;
import io.github.retryreactive.simulator.overload.Overload;
import io.github.retryreactive.simulator.replicas.Replicas;
import io.github.retryreactive.simulator.share.Sharing;
import io.github.retryreactive.simulator.storm.Storm;
import java.io.IOException;
import java.util.logging.Level;
import java.util.logging.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The entry point of {@code lab/simulate}. */
@Command(
        name = "lab/simulate",
        description = "Shows what a retry policy does to a server, by running the library's own decisions.",
        synopsisSubcommandLabel = "MODEL [OPTIONS]",
        commandListHeading = "%nModels, each with its own --help:%n",
        usageHelpWidth = 100,
        subcommands = {
            Budget.class,
            Herd.class,
            Waves.class,
            Meltdown.class,
            Contention.class,
            Layers.class,
            Hedging.class,
            Storm.class,
            Gauntlet.class,
            Overload.class,
            Sharing.class,
            Replicas.class
        },
        footer = """

                A bad option exits with status 2. A policy that never finishes is stopped after --max-requests, or \
                when three million calls are open. The other rows are still printed, and the status is 3. JAVA_OPTS \
                replaces the launcher's heap settings.""")
public final class Simulate {
    /** Kept here, because a logger that nothing refers to loses its level. */
    private static final Logger LIBRARY_LOG = Logger.getLogger("io.github.retryreactive");

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    private Simulate() {}

    public static void main(String[] args) {
        CommandLine command = commandLine();
        int status;
        try {
            status = command.execute(args);
        } catch (OutOfMemoryError e) {
            status = complain(command, "Out of memory: try fewer clients, processes or layers", ExitCode.SOFTWARE);
        }
        System.exit(status);
    }

    static CommandLine commandLine() {
        // Each simulated process would warn of its refused calls, which the tables already count.
        LIBRARY_LOG.setLevel(Level.OFF);
        return Values.registerWith(new CommandLine(new Simulate()))
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(
                        (error, args) -> complain(error.getCommandLine(), explain(error), ExitCode.USAGE))
                .setExecutionExceptionHandler((error, command, parsed) -> {
                    if (error instanceof IllegalArgumentException) {
                        return complain(command, String.valueOf(error.getMessage()), ExitCode.USAGE);
                    }
                    if (error instanceof IOException) {
                        return complain(command, "Could not write the results: " + error, ExitCode.SOFTWARE);
                    }
                    throw error;
                });
    }

    private static String explain(ParameterException error) {
        CommandLine command = error.getCommandLine();
        return error.getMessage()
                + (command.getSubcommands().isEmpty()
                        ? " (see " + command.getCommandSpec().qualifiedName() + " --help)"
                        : "; the models are "
                                + String.join(", ", command.getSubcommands().keySet()));
    }

    private static int complain(CommandLine command, String message, int status) {
        command.getErr().println(Text.oneLine(message));
        return status;
    }
}

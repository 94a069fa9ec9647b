package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.input.PolicyOptions;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What every model's command does around its runs: take policies and a seed, and hand out the results. */
@Command(sortOptions = false, abbreviateSynopsis = true, usageHelpWidth = 100, optionListHeading = "%nOptions:%n")
public abstract class ModelCommand implements Callable<Integer> {
    private static final Path STANDARD_OUTPUT = Path.of("-");
    private static final int NO_CONVERGENCE = 3;

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @ArgGroup(validate = false, heading = "%nYour own policy:%n")
    protected PolicyOptions policies = new PolicyOptions();

    @Option(
            names = "--seed",
            paramLabel = "N",
            description = "The same seed gives the same output. Default: ${DEFAULT-VALUE}.")
    protected long seed = 1;

    @Option(names = "--report", paramLabel = "FILE", description = "Writes one self-contained HTML page with charts.")
    private @Nullable Path report;

    @Option(
            names = "--csv",
            paramLabel = "FILE",
            arity = "0..1",
            fallbackValue = "-",
            description = "Writes the charts' series; without a file, prints them in place of the tables.")
    private @Nullable Path csv;

    @Option(
            names = "--max-requests",
            paramLabel = "N",
            description = "Stops a run that does not converge. Default: 1,000 a call, but from 1 to 100 million.")
    private @Nullable Integer maxRequests;

    /** Raises {@link IllegalArgumentException} for a bad option, before anything runs. */
    protected abstract void simulate(Results results, Progress progress);

    protected final long maxRequests(long calls) {
        return maxRequests != null
                ? Values.within("--max-requests", maxRequests, 1, Integer.MAX_VALUE)
                : Math.min(Math.max(1_000 * calls, 1_000_000), 100_000_000);
    }

    @Override
    public final Integer call() throws IOException {
        checkWritable("--report", report);
        checkWritable("--csv", csv);
        if (report != null && report.equals(csv)) {
            throw new IllegalArgumentException("--report and --csv must go to different places, but both are " + csv);
        }
        PrintWriter err = spec.commandLine().getErr();
        // The launcher sets this, because Java cannot tell whether standard error is a terminal.
        PrintWriter terminal = Boolean.getBoolean("simulate.progress") ? err : new PrintWriter(Writer.nullWriter());
        Results results = new Results();
        try (Progress progress = new Progress(terminal, System::nanoTime)) {
            simulate(results, progress);
        }
        if (!STANDARD_OUTPUT.equals(csv) && !STANDARD_OUTPUT.equals(report)) {
            write(STANDARD_OUTPUT, results.markdown());
        }
        if (csv != null) {
            write(csv, results.csv());
        }
        if (report != null) {
            write(report, results.html("Retry simulation: " + spec.name()));
        }
        results.warnings().forEach(err::println);
        return results.allConverged() ? 0 : NO_CONVERGENCE;
    }

    private void write(Path file, String text) throws IOException {
        if (file.equals(STANDARD_OUTPUT)) {
            spec.commandLine().getOut().append(text).flush();
        } else {
            Files.writeString(file, text);
        }
    }

    /** Before the runs, which may take minutes. */
    private static void checkWritable(String option, @Nullable Path file) {
        if (file == null || file.equals(STANDARD_OUTPUT)) {
            return;
        }
        Path directory = file.toAbsolutePath().getParent();
        if (directory == null || Files.isDirectory(file)) {
            throw new IllegalArgumentException(option + " needs a file, but '" + file + "' is a directory");
        }
        if (!Files.isDirectory(directory)) {
            throw new IllegalArgumentException(option + ": there is no directory " + directory);
        }
        if (!Files.isWritable(Files.exists(file) ? file : directory)) {
            throw new IllegalArgumentException(option + ": no permission to write " + file);
        }
    }
}

package io.github.retryreactive.simulator.storm;

import static java.util.Objects.requireNonNullElse;

import io.github.retryreactive.simulator.input.Values;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options that change a {@link Scenario}. Their defaults depend on whether the storm is live. */
final class ScenarioOptions {
    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Calls a second, evenly spaced, each from a random process.")
    private @Nullable Integer rate;

    @Option(
            names = "--processes",
            paramLabel = "N",
            description = "Client processes, each with its own budget and gate.")
    private @Nullable Integer processes;

    @Option(
            names = "--capacity",
            paramLabel = "N",
            description = "Requests that the server handles a second; else 1.5 times the rate.")
    private @Nullable Integer capacity;

    @Option(
            names = "--queue",
            paramLabel = "TIME",
            description = "The work that the server queues. Beyond it, it refuses at no cost.")
    private @Nullable Duration queue;

    @Option(names = "--latency", paramLabel = "TIME", description = "Added to every answer.")
    private @Nullable Duration latency;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "How long a client waits for an answer. The server works on regardless.")
    private @Nullable Duration timeout;

    @Option(names = "--before", paramLabel = "TIME", description = "Healthy time before the outage.")
    private @Nullable Duration before;

    @Option(names = "--outage", paramLabel = "TIME", description = "How long every request fails, at full cost.")
    private @Nullable Duration outage;

    @Option(names = "--after", paramLabel = "TIME", description = "How long the run goes on after the outage.")
    private @Nullable Duration after;

    Scenario over(Scenario usual) {
        int calls = requireNonNullElse(rate, usual.rate());
        return new Scenario(
                calls,
                requireNonNullElse(processes, usual.processes()),
                requireNonNullElse(capacity, (int) Math.ceil((double) calls * usual.capacity() / usual.rate())),
                requireNonNullElse(queue, usual.queue()),
                requireNonNullElse(latency, usual.latency()),
                requireNonNullElse(timeout, usual.timeout()),
                requireNonNullElse(before, usual.before()),
                requireNonNullElse(outage, usual.outage()),
                requireNonNullElse(after, usual.after()));
    }

    /** Changes one option, named without its dashes, and keeps the others. */
    void set(String option, String value) {
        CommandLine parser = Values.registerWith(new CommandLine(this)).setExpandAtFiles(false);
        List<String> names = parser.getCommandSpec().options().stream()
                .map(known -> known.longestName().substring(2))
                .toList();
        if (!names.contains(option)) {
            throw new IllegalArgumentException(
                    "--vary takes one of " + String.join(", ", names) + ", not '" + option + "'");
        }
        try {
            parser.parseArgs("--" + option + "=" + value);
        } catch (CommandLine.ParameterException e) {
            throw new IllegalArgumentException("--vary: " + e.getMessage(), e);
        }
    }
}

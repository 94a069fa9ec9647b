package io.github.retryreactive.simulator.storm;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.input.PolicyParser;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.model.ModelCommand;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Series;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** The storm's command: which scenarios and policies are run, and the tables that compare them. */
@Command(
        name = "storm",
        description = "An API under steady traffic loses its database. Does it recover when the database does?",
        modelTransformer = Storm.DefaultsInHelp.class)
public final class Storm extends ModelCommand {
    private static final PolicyParser PARSER = new PolicyParser("4", Duration.ofMillis(200), Duration.ofSeconds(5));
    private static final Duration AFTER_BLIP = Duration.ofSeconds(20);
    private static final Duration TOLERABLE_LAG = Duration.ofMillis(100);

    @ArgGroup(validate = false, heading = "%nTraffic, server and outage:%n")
    private ScenarioOptions options = new ScenarioOptions();

    @Option(
            names = "--blip",
            paramLabel = "TIME",
            split = ",",
            defaultValue = "300ms",
            description = "The short outages in which each budget's cost is measured. Default: ${DEFAULT-VALUE}.")
    private List<Duration> blips = new ArrayList<>();

    @Option(
            names = "--vary",
            paramLabel = "OPTION=VALUES",
            description = "Runs each policy at several values of one option, as in processes=1,100,10000.")
    private @Nullable String vary;

    @Option(
            names = "--live",
            description = "Runs on real time and loopback sockets, with WebClient, Reactor's Retry.backoff and"
                    + " Resilience4j, and then simulates the same scenario. Takes about three minutes.")
    private boolean live;

    @Override
    protected void simulate(Results results, Progress progress) {
        if (live && vary != null) {
            throw new IllegalArgumentException("--vary cannot be combined with --live");
        }
        if (live) {
            runLive(options.over(Scenario.LIVE), results, progress);
        } else if (vary != null) {
            runVaried(vary, results, progress);
        } else {
            runWithBlips(options.over(Scenario.SIMULATED), results, progress);
        }
    }

    private List<Contender> contenders() {
        return policies.contenders(
                PARSER,
                List.of(
                        PARSER.parse("No retries", "attempts=1"),
                        PARSER.parse("3 layers of 3, no wait", "layers=3 attempts=3 backoff=none"),
                        PARSER.parse("Retry.backoff", "backoff=reactor"),
                        PARSER.parse("Full jitter", "backoff=full"),
                        PARSER.parse("Full jitter, 10% budget", "budget=ratio"),
                        PARSER.parse("interactive()", "interactive"),
                        PARSER.parse("interactive(), breaker", "interactive gate=breaker"),
                        PARSER.parse("interactive(), throttle", "interactive gate=throttle"),
                        PARSER.parse("interactive(), pacer", "interactive pacer=adaptive")));
    }

    private void runWithBlips(Scenario scenario, Results results, Progress progress) {
        List<Scenario> brief = blips.stream()
                .map(blip -> scenario.withOutage(Values.atLeast("--blip", blip, Duration.ofMillis(1)), AFTER_BLIP))
                .toList();
        List<Contender> contenders = contenders();
        Table table = newTable(scenario.describe(), results);
        markOutage(scenario, results);
        for (Contender contender : contenders) {
            addRow(table, contender.name(), play(scenario, contender, results, progress), results);
        }
        List<Contender> budgeted =
                contenders.stream().filter(Contender::hasBudget).toList();
        if (!budgeted.isEmpty()) {
            brief.forEach(blip -> results.add(costOfBudgets(blip, budgeted, results, progress)));
        }
    }

    private Table costOfBudgets(Scenario blip, List<Contender> contenders, Results results, Progress progress) {
        Table table = new Table(
                Text.format(
                        "What the budget costs when the outage is a blip of %s, in which %,.0f calls start.",
                        Values.text(blip.outage()), blip.rate() * Scenario.seconds(blip.outage())),
                "Policy",
                List.of("Calls that fail", "Without its budget", "Lost to the budget"));
        for (Contender contender : contenders) {
            Optional<List<String>> cells = play(blip, contender, results, progress)
                    .map(Meter::failures)
                    .flatMap(with -> play(blip, contender.withoutBudget(), results, progress)
                            .map(Meter::failures)
                            .map(without -> List.of(count(with), count(without), count(with - without))));
            table.add(contender.name(), cells.orElse(List.of()));
        }
        return table;
    }

    private void runVaried(String variation, Results results, Progress progress) {
        String[] parts = variation.replaceFirst("^--", "").split("=", 2);
        if (parts.length < 2) {
            throw new IllegalArgumentException(
                    "--vary needs values, as in processes=1,100,10000, but was '" + variation + "'");
        }
        Scenario unvaried = options.over(Scenario.SIMULATED);
        Map<String, Scenario> scenarios = new LinkedHashMap<>();
        for (String value : parts[1].split(",", -1)) {
            options.set(parts[0], value);
            scenarios.put(parts[0] + "=" + value.strip(), options.over(Scenario.SIMULATED));
        }
        Table table = newTable(unvaried.describe() + "\nEach row changes --" + parts[0] + ".", results);
        for (Contender contender : contenders()) {
            scenarios.forEach((label, scenario) -> addRow(
                    table, contender.name() + ", " + label, play(scenario, contender, results, progress), results));
        }
    }

    private void runLive(Scenario scenario, Results results, Progress progress) {
        LiveStorm.checkSize(scenario);
        List<LiveClient> clients =
                new ArrayList<>(policies.keepsReference() ? LiveClient.reference(PARSER) : List.of());
        policies.contenders(PARSER, List.of()).forEach(contender -> clients.add(LiveClient.of(contender)));
        Table measured =
                newTable(scenario.describe() + "\nOn loopback sockets, with requests counted by the server:", results);
        Table predicted = newTable("The same scenario, simulated:", results);
        markOutage(scenario, results);
        for (LiveClient client : clients) {
            try (LiveStorm storm = new LiveStorm(scenario)) {
                Optional<Meter> meter = results.attempt(
                        client.name(), () -> storm.play(client, seed, maxRequests(scenario.calls()), progress));
                addRow(measured, client.name(), meter, results);
                if (storm.worstLag().compareTo(TOLERABLE_LAG) > 0) {
                    results.warn(Text.format(
                            "'%s' started calls up to %,d ms late: the machine was too busy for its figures to hold",
                            client.name(), storm.worstLag().toMillis()));
                }
            }
            if (client.simulated() != null) {
                Optional<Meter> meter = play(scenario, client.simulated(), results, progress);
                predicted.add(client.name(), meter.map(Meter::cells).orElse(List.of()));
            }
        }
    }

    private Optional<Meter> play(Scenario scenario, Contender contender, Results results, Progress progress) {
        Run run = new Run(
                contender,
                scenario.processes(),
                seed,
                maxRequests(scenario.calls()),
                going -> progress.show(() -> Text.format(
                        "Second %,.0f of %s, request %,d: %s",
                        going.events().now() / 1e9,
                        Values.text(scenario.length()),
                        going.requests(),
                        contender.name())));
        return results.attempt(contender.name(), () -> SimulatedStorm.play(scenario, run));
    }

    private static Table newTable(String caption, Results results) {
        Table table = new Table(caption, "Policy", Meter.HEADINGS);
        results.add(table);
        return table;
    }

    private static void addRow(Table table, String name, Optional<Meter> meter, Results results) {
        table.add(name, meter.map(Meter::cells).orElse(List.of()));
        meter.ifPresent(found -> results.add(Series.of(name, found.timeline())));
    }

    private static void markOutage(Scenario scenario, Results results) {
        results.markOutage(Scenario.seconds(scenario.before()), Scenario.seconds(scenario.outageEnd()));
    }

    private static String count(long calls) {
        return Text.format("%,d", calls);
    }

    /** States the defaults from the scenarios themselves, so that the help cannot fall behind. */
    static final class DefaultsInHelp implements IModelTransformer {
        private static final String METHOD = """

                The server works through its queue in order. It never learns that a client has timed out, so once the \
                queue is longer than the timeout, all its work is wasted, and retries keep it that way.

                A row has 4 attempts and a backoff from 200 ms to 5 s unless it says otherwise, and "10%% budget" \
                means ratio(0.1, 10). Loads are multiples of the normal rate. The peak is the busiest second, and the \
                end is the last fifth of the time after the outage. Latency counts all calls, including those that \
                failed. Recovery is the time from the end of the outage until 99%% of the calls in every later second \
                succeed.

                --live gives Resilience4j ofExponentialRandomBackoff and, in one row, a default CircuitBreaker. A live \
                run is limited to 2,000 calls a second, two minutes and a million requests for each policy. The \
                command warns you if the machine was too busy to start calls on time. The simulation agrees least on \
                what follows a gate, because one process's recovery depends on a few random draws.""";

        @Override
        public CommandSpec transform(CommandSpec command) {
            command.usageMessage()
                    .footer(
                            "%nBy default: " + Scenario.SIMULATED.describe().replace('\n', ' '),
                            "%nWith --live: " + Scenario.LIVE.describe().replace('\n', ' '),
                            METHOD);
            return command;
        }
    }
}

package io.github.retryreactive.simulator.gauntlet;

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
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The gauntlet's command: which services and policies are run, and the tables that compare them. */
@Command(
        name = "gauntlet",
        description = "Batches against rate-limited services: who finishes, how soon, how politely?")
public final class Gauntlet extends ModelCommand {
    private static final PolicyParser PARSER = new PolicyParser("10", Duration.ofSeconds(1), Duration.ofSeconds(30));
    private static final String CELLS = "Each cell is time against the ideal / refusals per 100 calls / calls lost.";

    @Option(names = "--runs", paramLabel = "N", description = "Runs of each batch. Default: 3, or 1 with --random.")
    private @Nullable Integer runs;

    @Option(names = "--row", paramLabel = "N", description = "Runs only this row of the table, counting from 1.")
    private @Nullable Integer row;

    @Option(names = "--random", paramLabel = "N", description = "Draws this many services instead of the listed ones.")
    private @Nullable Integer random;

    @Option(names = "--steady", description = "Runs steady traffic through outages and random failures instead.")
    private boolean steady;

    @Option(
            names = "--live",
            description = "Runs a batch of 3,000 calls on real time and loopback sockets, and then simulates it."
                    + " Takes about half a minute for each policy.")
    private boolean live;

    @Override
    protected void simulate(Results results, Progress progress) {
        if (Stream.of(random != null, steady, live).filter(chosen -> chosen).count() > 1) {
            throw new IllegalArgumentException("Choose only one of --random, --steady and --live");
        }
        if ((steady && runs != null) || (live && row != null)) {
            throw new IllegalArgumentException(steady ? "--steady takes no --runs" : "--live takes no --row");
        }
        if (steady) {
            runSteady(results, progress);
        } else if (live) {
            runLive(results, progress);
        } else {
            runBatches(chosen(services()), results, progress);
        }
    }

    private List<Service> services() {
        if (random == null) {
            return Service.listed();
        }
        Random luck = new Random(seed);
        return Stream.generate(() -> Service.random(luck))
                .limit(Values.within("--random", random, 1, 10_000))
                .toList();
    }

    private <T> List<T> chosen(List<T> rows) {
        return row == null ? rows : List.of(rows.get(Values.within("--row", row, 1, rows.size()) - 1));
    }

    private List<Entrant> entrants() {
        List<Entrant> entrants = new ArrayList<>();
        if (policies.keepsReference()) {
            entrants.add(new Entrant(PARSER.parse("Retry.backoff", "backoff=reactor"), Entrant.Kind.REACTOR));
        }
        if (policies.keepsReference() && !live) {
            entrants.add(new Entrant(PARSER.parse("AWS adaptive", "backoff=reactor"), Entrant.Kind.AWS));
            entrants.add(new Entrant(PARSER.parse("background()", "background"), Entrant.Kind.THIS_LIBRARY));
        }
        policies.contenders(PARSER, List.of(PARSER.parse("bulk()", "bulk")))
                .forEach(contender -> entrants.add(new Entrant(contender, Entrant.Kind.THIS_LIBRARY)));
        return entrants;
    }

    private void runBatches(List<Service> services, Results results, Progress progress) {
        List<Entrant> entrants = entrants();
        String caption = Text.format(
                "Each process keeps %d calls open. Runs of each batch: %d.\n%s", Service.OPEN_CALLS, runs(), CELLS);
        Table table = new Table(
                caption, "Service", entrants.stream().map(Entrant::name).toList());
        List<List<Optional<Score>>> columns = entrants.stream()
                .map(entrant -> services.stream()
                        .map(service -> measure(service, entrant, services.size() == 1, results, progress))
                        .toList())
                .toList();
        for (int i = 0; i < services.size(); i++) {
            int index = i;
            table.add(
                    services.get(i).label(),
                    columns.stream().map(column -> text(column.get(index))).toList());
        }
        table.add("All", summary(columns, Score::meanOf));
        table.add("Worst of each", summary(columns, Score::worstOf));
        results.add(table);
    }

    private static List<String> summary(List<List<Optional<Score>>> columns, Function<List<Score>, Score> sum) {
        return columns.stream()
                .map(column -> column.stream().allMatch(Optional::isPresent)
                        ? sum.apply(column.stream().map(Optional::orElseThrow).toList())
                                .text()
                        : "-")
                .toList();
    }

    private Optional<Score> measure(
            Service service, Entrant entrant, boolean charted, Results results, Progress progress) {
        String name = entrant.name() + ": " + service.label();
        SplittableRandom seeds = new SplittableRandom(seed);
        return results.attempt(name, () -> {
            List<Score> scores = new ArrayList<>();
            while (scores.size() < runs()) {
                Run run = newRun(entrant.contender(), service.processes(), service.calls(), seeds.nextLong(), progress);
                Batch batch = new Batch(service, entrant.kind(), run);
                scores.add(batch.play());
                if (scores.size() == 1 && (charted || random == null)) {
                    results.add(Series.of(name, batch.timeline));
                }
            }
            return Score.meanOf(scores);
        });
    }

    private void runLive(Results results, Progress progress) {
        Service service = Service.live();
        Table table = new Table(
                Text.format(
                        "%,d calls, %d at a time. %s.\n%s",
                        service.calls(), Service.OPEN_CALLS, service.label(), CELLS),
                "Policy",
                List.of("On sockets", "Simulated"));
        for (Entrant entrant : entrants()) {
            Optional<Score> simulated = measure(service, entrant, true, results, progress);
            progress.show(() -> "Live: " + entrant.name());
            try (LiveBatch batch = new LiveBatch(service, seed)) {
                Optional<Score> measured = results.attempt(entrant.name(), () -> batch.play(entrant));
                table.add(entrant.name(), List.of(text(measured), text(simulated)));
            }
        }
        results.add(table);
    }

    private void runSteady(Results results, Progress progress) {
        List<Contender> contenders = policies.contenders(
                PARSER,
                List.of(
                        PARSER.parse("Budget alone", "interactive"),
                        PARSER.parse("Breaker", "interactive gate=breaker"),
                        PARSER.parse("Pacer", "interactive pacer=adaptive")));
        Table table = new Table(
                "200 calls a second, at random times. The service takes 1.5 times that, and answers in 20 ms.",
                "Case and policy",
                Steady.HEADINGS);
        for (Steady.Case scenario : chosen(Steady.Case.listed())) {
            for (Contender contender : contenders) {
                String name = scenario.name() + ": " + contender.name();
                Steady traffic =
                        new Steady(scenario, newRun(contender, scenario.processes(), scenario.calls(), seed, progress));
                table.add(name, results.attempt(name, traffic::play).orElse(List.of()));
                results.add(Series.of(name, traffic.timeline));
            }
        }
        results.add(table);
    }

    private Run newRun(Contender contender, int processes, long calls, long runSeed, Progress progress) {
        return new Run(
                contender,
                processes,
                runSeed,
                maxRequests(calls),
                going -> progress.show(() -> Text.format("Request %,d: %s", going.requests(), contender.name())));
    }

    private int runs() {
        return runs != null ? Values.within("--runs", runs, 1, 1_000) : random == null ? 3 : 1;
    }

    private static String text(Optional<Score> score) {
        return score.map(Score::text).orElse("-");
    }
}

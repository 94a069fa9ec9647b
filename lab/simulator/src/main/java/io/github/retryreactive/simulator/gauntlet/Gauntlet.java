package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Series;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The gauntlet's command: which services and policies are run, and the tables that compare them. */
@Command(
        name = "gauntlet",
        description = "Batches against rate-limited services: who finishes, how soon, how politely?",
        footer = """

                Each process keeps 64 calls open, and takes the next call from one shared list. The twelve services \
                limit requests with token buckets, fixed windows, sliding logs or a cap on concurrent requests. "With \
                hints" means that a 429 comes with Retry-After, rounded up to whole seconds. A request takes 2 to 4 ms \
                to arrive, a refusal takes 5 ms, and a success takes from 50 ms to 2 s, depending on the service.

                The ideal is the time that a client would need if it knew the limit. A time below 1 means that the \
                policy saved time by losing calls. The row "All" has the geometric mean of the times.

                Retry.backoff has 10 attempts, with waits from 1 s to 30 s. "AWS adaptive" puts the real limiter from \
                the adaptive retry mode of the AWS SDK for Java in front of those attempts. Neither reads Retry-After.

                --random draws limits from one call a minute to 3,000 a second, and windows of up to an hour. Most of \
                those services also have uneven costs, background 503s, stray 429s, or 503 in place of 429.

                With --steady, every policy is interactive(). The load is requests per call during the outage. "Fail \
                within 100 ms" is a share of the calls that start in the outage, and "Lost 5 s after" counts the lost \
                calls that started more than 5 s after its end.""")
public final class Gauntlet extends BatchCommand {
    private static final String CELLS = "Each cell is time against the ideal / refusals per 100 calls / calls lost.";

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
            runBatches(chosen(Service.listed(), Service::random), results, progress);
        }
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
        results.add(compare(
                caption,
                services,
                Service::label,
                entrants,
                Entrant::name,
                (service, entrant) -> measure(service, entrant, services.size() == 1, results, progress)));
    }

    private Optional<Score> measure(
            Service service, Entrant entrant, boolean charted, Results results, Progress progress) {
        String name = entrant.name() + ": " + service.label();
        return meanOfRuns(name, results, (number, runSeed) -> {
            Run run = newRun(entrant.contender(), service.processes(), service.calls(), runSeed, progress);
            Batch batch = new Batch(service, entrant.kind(), run);
            Score score = batch.play();
            if (number == 0 && (charted || random == null)) {
                results.add(Series.of(name, batch.timeline));
            }
            return score;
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
}

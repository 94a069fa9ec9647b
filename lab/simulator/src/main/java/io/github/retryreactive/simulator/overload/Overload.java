package io.github.retryreactive.simulator.overload;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.limit.AIMDLimit;
import com.netflix.concurrency.limits.limit.VegasLimit;
import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.gauntlet.BatchCommand;
import io.github.retryreactive.simulator.gauntlet.Score;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Series;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The overload model's command: which services and policies are run, and the tables that compare them. */
@Command(
        name = "overload",
        description = "Batches and people against services that run out of capacity: how much still gets done?",
        footer = """

                A server goes on working on a request whose caller has left, and that is what makes a storm last. Work \
                takes median * exp(0.3 * normal). The cells are as in the gauntlet, but count every request that was \
                refused or timed out as wasted.

                The two Netflix columns put the real limiters of concurrency-limits behind a queue, in front of \
                Retry.backoff. They have their default settings, except that AIMD may go down to 1. Vegas draws its \
                own random numbers, so its figures vary a little from run to run.

                --random draws services with 2 to 60 workers of 20 ms to 3 s. Some thrash, drop 1%% of requests, lose \
                workers for a while, or are shared by four processes.

                With --people, every policy but Retry.backoff is interactive(). "Output" is the successes during the \
                trouble against what the service could do, and "Calls fail for" counts from the trouble's end.""")
public final class Overload extends BatchCommand {
    @Option(names = "--people", description = "Runs calls that people wait for through 30 s of overload instead.")
    private boolean people;

    @Option(names = "--bad-items", description = "Runs batches with a run of items that always fail instead.")
    private boolean badItems;

    @Option(names = "--client-timeout", description = "The timeout is the HTTP client's, and not the policy's.")
    private boolean clientTimeout;

    /** A column: a policy, behind one of Netflix's limits or not. */
    private record Entrant(Contender contender, @Nullable Supplier<Limit> netflix) {
        String name() {
            return contender.name();
        }
    }

    /** Adjacent items of a batch to a healthy service, which always get this status. */
    private record BadRun(int items, int status, int open) {
        private static final int FIRST = 250;

        Job job() {
            return new Job(Capacity.queueing(open, 0.05), 0, 5_000, open, 1);
        }

        int statusOf(int item) {
            return item >= FIRST && item < FIRST + items ? status : Server.OK;
        }

        String label() {
            return Text.format("%d items get %d, %d open", items, status, open);
        }
    }

    @Override
    protected void simulate(Results results, Progress progress) {
        if (Stream.of(random != null, people, badItems).filter(chosen -> chosen).count() > 1) {
            throw new IllegalArgumentException("Choose only one of --random, --people and --bad-items");
        }
        if (people && runs != null) {
            throw new IllegalArgumentException("--people takes no --runs");
        }
        if (people) {
            runPeople(results, progress);
        } else if (badItems) {
            results.add(compare(
                    caption("good items"),
                    chosen(List.of(new BadRun(300, 500, 64), new BadRun(20, 503, 8))),
                    BadRun::label,
                    entrants(),
                    Entrant::name,
                    (bad, entrant) -> measure(bad.label(), bad.job(), bad::statusOf, entrant, results, progress)));
        } else {
            results.add(compare(
                    caption("calls"),
                    chosen(Job.listed(), Job::random),
                    Job::label,
                    entrants(),
                    Entrant::name,
                    (job, entrant) -> measure(job.label(), job, item -> Server.OK, entrant, results, progress)));
        }
    }

    private String caption(String lost) {
        return Text.format(
                "Runs of each batch: %d.\nEach cell is time against the ideal / wasted requests per 100 calls / %s lost.",
                runs(), lost);
    }

    private List<Entrant> entrants() {
        List<Entrant> entrants = new ArrayList<>();
        if (policies.keepsReference()) {
            entrants.add(new Entrant(PARSER.parse("Retry.backoff", "backoff=reactor"), null));
            entrants.add(new Entrant(
                    PARSER.parse("Netflix AIMD", "backoff=reactor"),
                    () -> AIMDLimit.newBuilder().minLimit(1).build()));
            entrants.add(new Entrant(PARSER.parse("Netflix Vegas", "backoff=reactor"), VegasLimit::newDefault));
        }
        policies.contenders(PARSER, List.of(PARSER.parse("bulk()", "bulk")))
                .forEach(contender -> entrants.add(new Entrant(contender, null)));
        return entrants;
    }

    private Optional<Score> measure(
            String label, Job job, IntUnaryOperator statusOfItem, Entrant entrant, Results results, Progress progress) {
        String name = entrant.name() + ": " + label;
        Contender contender = timed(entrant.contender, job.timeout());
        return meanOfRuns(name, results, (number, runSeed) -> {
            Batch batch =
                    new Batch(job, newRun(contender, job.processes(), job.calls(), runSeed, progress), statusOfItem);
            Score score = batch.play(entrant.netflix);
            if (number == 0 && (row != null || random == null)) {
                results.add(Series.of(name, batch.timeline));
            }
            return score;
        });
    }

    private void runPeople(Results results, Progress progress) {
        List<Contender> contenders = policies.contenders(
                PARSER,
                List.of(
                        PARSER.parse("Retry.backoff", "attempts=3 backoff=reactor:200ms:1s"),
                        PARSER.parse("Budget alone", "interactive"),
                        PARSER.parse("Breaker", "interactive gate=breaker"),
                        PARSER.parse("Pacer", "interactive pacer=adaptive")));
        Table table = new Table(
                "Calls come at random to 20 workers of 50 ms, with a timeout of 1 s. The trouble lasts 30 s.",
                "Trouble and policy",
                People.HEADINGS);
        for (People.Trouble trouble : chosen(People.Trouble.listed())) {
            for (Contender contender : contenders) {
                String name = trouble.name() + ": " + contender.name();
                Run run = newRun(timed(contender, People.TIMEOUT), trouble.processes(), 100_000, seed, progress);
                People traffic = new People(trouble, run);
                table.add(name, results.attempt(name, traffic::play).orElse(List.of()));
                results.add(Series.of(name, traffic.timeline));
            }
        }
        results.add(table);
    }

    private Contender timed(Contender contender, double timeout) {
        return clientTimeout || timeout == 0
                ? contender
                : contender.withAttemptTimeout(Duration.ofNanos((long) (timeout * 1e9)));
    }
}

package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.input.PolicyParser;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.model.ModelCommand;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What the models that send batches to many services share: the choice of services, the runs and the table. */
public abstract class BatchCommand extends ModelCommand {
    protected static final PolicyParser PARSER = new PolicyParser("10", Duration.ofSeconds(1), Duration.ofSeconds(30));

    /** A batch that takes longer than this, as a multiple of the ideal, is counted as slow. */
    private static final double SLOW = 1.5;

    @Option(names = "--runs", paramLabel = "N", description = "Runs of each batch. Default: 3, or 1 with --random.")
    protected @Nullable Integer runs;

    @Option(names = "--row", paramLabel = "N", description = "Runs only this row of the table, counting from 1.")
    protected @Nullable Integer row;

    @Option(names = "--random", paramLabel = "N", description = "Draws this many services instead of the listed ones.")
    protected @Nullable Integer random;

    protected final <S> List<S> chosen(List<S> listed, Function<Random, S> draw) {
        if (random == null) {
            return chosen(listed);
        }
        Random luck = new Random(seed);
        return chosen(Stream.generate(() -> draw.apply(luck))
                .limit(Values.within("--random", random, 1, 10_000))
                .toList());
    }

    protected final <S> List<S> chosen(List<S> rows) {
        return row == null ? rows : List.of(rows.get(Values.within("--row", row, 1, rows.size()) - 1));
    }

    protected final int runs() {
        return runs != null ? Values.within("--runs", runs, 1, 1_000) : random == null ? 3 : 1;
    }

    /** Plays each run, given its number from 0 and its seed. */
    protected final Optional<Score> meanOfRuns(String name, Results results, BiFunction<Integer, Long, Score> play) {
        SplittableRandom seeds = new SplittableRandom(seed);
        return results.attempt(
                name,
                () -> Score.meanOf(IntStream.range(0, runs())
                        .mapToObj(number -> play.apply(number, seeds.nextLong()))
                        .toList()));
    }

    protected final Run newRun(Contender contender, int processes, long calls, long runSeed, Progress progress) {
        return new Run(
                contender,
                processes,
                runSeed,
                maxRequests(calls),
                going -> progress.show(() -> Text.format("Request %,d: %s", going.requests(), contender.name())));
    }

    /** Returns a table with a row for each service and a column for each entrant, and their summaries. */
    protected static <S, E> Table compare(
            String caption,
            List<S> services,
            Function<S, String> label,
            List<E> entrants,
            Function<E, String> name,
            BiFunction<S, E, Optional<Score>> measure) {
        Table table = new Table(caption, "Service", entrants.stream().map(name).toList());
        List<List<Optional<Score>>> columns = entrants.stream()
                .map(entrant -> services.stream()
                        .map(service -> measure.apply(service, entrant))
                        .toList())
                .toList();
        for (int i = 0; i < services.size(); i++) {
            int index = i;
            table.add(
                    label.apply(services.get(i)),
                    columns.stream().map(column -> text(column.get(index))).toList());
        }
        table.add("All", summary(columns, scores -> Score.meanOf(scores).text()));
        table.add(
                "Worst of each",
                summary(columns, scores -> Score.worstOf(scores).text()));
        table.add("Over " + SLOW + " times the ideal", summary(columns, BatchCommand::countSlow));
        return table;
    }

    private static String countSlow(List<Score> scores) {
        return Long.toString(
                scores.stream().filter(score -> score.time() > SLOW).count());
    }

    private static List<String> summary(List<List<Optional<Score>>> columns, Function<List<Score>, String> sum) {
        return columns.stream()
                .map(column -> column.stream().allMatch(Optional::isPresent)
                        ? sum.apply(column.stream().map(Optional::orElseThrow).toList())
                        : "-")
                .toList();
    }

    static String text(Optional<Score> score) {
        return score.map(Score::text).orElse("-");
    }
}

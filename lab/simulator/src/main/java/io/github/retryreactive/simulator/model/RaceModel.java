package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.input.PolicyParser;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Progress;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Series;
import io.github.retryreactive.simulator.output.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A model in which all clients get through in the end, so that backoffs trade requests against time. */
abstract class RaceModel extends CrowdModel {
    private static final int SWEEP_RUNS = 40;
    private static final List<Map.Entry<String, String>> FORMS = List.of(
            Map.entry("Fixed", "fixed:%s"),
            Map.entry("No jitter", "exponential:%s"),
            Map.entry("Proportional jitter", "proportional:%s"),
            Map.entry("Equal jitter", "equal:%s"),
            Map.entry("Full jitter", "full:%s"),
            Map.entry("Decorrelated jitter", "decorrelated:%s"),
            Map.entry("Retry.backoff", "reactor:%s"),
            Map.entry("Retry.backoff, jitter 1.0", "reactor:%s:%s:1"));

    @Option(
            names = "--sweep",
            paramLabel = "BASE",
            arity = "0..1",
            split = ",",
            description = "Tries every form of backoff at each of these bases. Default: from a quarter of the model's"
                    + " base to a third of its cap.")
    private @Nullable List<Duration> sweep;

    RaceModel(int usualClients, int usualRuns, Duration base, Duration cap) {
        super(usualClients, usualRuns, new PolicyParser("unlimited", base, cap));
    }

    /** The one of {@link #columns} that counts requests. */
    abstract Column work();

    /** The one of {@link #columns} that says when the last client got through. */
    abstract Column time();

    @Override
    final int usualRuns() {
        return sweep == null ? super.usualRuns() : SWEEP_RUNS;
    }

    @Override
    protected final void simulate(Results results, Progress progress) {
        if (sweep == null) {
            super.simulate(results, progress);
            return;
        }
        if (!policies.isEmpty()) {
            throw new IllegalArgumentException("--sweep chooses the policies itself, so it takes no policy options");
        }
        List<Duration> bases = sweep.isEmpty() ? usualBases() : sweep;
        if (bases.stream().anyMatch(base -> base.compareTo(parser.cap()) > 0)) {
            throw new IllegalArgumentException("--sweep takes bases up to the cap of " + Values.text(parser.cap()));
        }
        List<String> headings = bases.stream().map(Values::text).toList();
        Table table = new Table(
                caption() + "\nEach cell is " + work().heading() + " / " + time().heading() + ", at the base above it.",
                "Backoff",
                headings);
        FORMS.forEach(
                form -> table.add(form.getKey(), sweep(form.getKey(), form.getValue(), bases, results, progress)));
        results.add(table);
    }

    private List<String> sweep(String name, String form, List<Duration> bases, Results results, Progress progress) {
        List<String> cells = new ArrayList<>();
        List<List<Double>> points = new ArrayList<>();
        for (Duration base : bases) {
            Contender contender = parser.parse(
                    name + " from " + Values.text(base),
                    "backoff=" + form.formatted(Values.text(base), Values.text(parser.cap())));
            Optional<Measured> measured = results.attempt(contender.name(), () -> measure(contender, progress));
            cells.add(measured.map(found -> meanText(work(), found) + " / " + meanText(time(), found))
                    .orElse("-"));
            measured.ifPresent(
                    found -> points.add(List.of(base.toNanos() / 1e6, found.mean(work()), found.mean(time()))));
        }
        results.add(new Series(name, List.of("Base (ms)", work().heading(), time().heading()), points));
        return cells;
    }

    private static String meanText(Column column, Measured measured) {
        Sample mean = new Sample();
        mean.add(measured.mean(column));
        return column.cell().apply(mean, measured.first());
    }

    private List<Duration> usualBases() {
        Duration longest = parser.cap().dividedBy(3);
        return Stream.iterate(
                        parser.base().dividedBy(4), base -> base.compareTo(longest) < 0, base -> base.multipliedBy(2))
                .toList();
    }
}

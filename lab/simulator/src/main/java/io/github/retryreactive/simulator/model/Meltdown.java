package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.Timeline;
import io.github.retryreactive.simulator.input.PolicyParser;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** A service that answers nobody when too many call. */
@Command(
        name = "meltdown",
        description = "100 clients call a service that answers 30 a slot, and none if over 60 call.",
        footer = """

                The clients call at once, with six attempts each. A slot is 100 ms, and backoff runs from 200 ms to 5 \
                s.""")
public final class Meltdown extends CrowdModel {
    private static final Duration SLOT = Duration.ofMillis(100);
    private static final int SLOTS_LISTED = 6;

    @Option(
            names = "--capacity",
            paramLabel = "N",
            description =
                    "Requests answered in a slot, unless over twice as many arrive. Default: 30%% of the clients.")
    private @Nullable Integer capacity;

    public Meltdown() {
        super(100, 500, new PolicyParser("6", Duration.ofMillis(200), Duration.ofSeconds(5)));
    }

    @Override
    String describe() {
        return Text.format(
                "%,d clients call at once. The service answers %,d in each 100 ms slot, and none if over %,d arrive.",
                clients, capacity(), 2 * capacity());
    }

    @Override
    List<Contender> reference() {
        return List.of(
                parser.parse("No wait", "backoff=none"),
                parser.parse("No jitter", "backoff=exponential"),
                parser.parse("Full jitter", "backoff=full"));
    }

    @Override
    List<Column> columns() {
        return List.of(
                Column.REQUESTS,
                Column.SUCCEEDED,
                new Column(
                        "Runs where all succeed",
                        trial -> trial.successes() == trial.clients ? 1 : 0,
                        (sample, first) -> Text.format("%,.0f of %,d", sample.mean() * sample.size(), sample.size())),
                new Column("Slots with requests, first run", trial -> 0, (sample, first) -> busySlots(first.timeline)));
    }

    private static String busySlots(Timeline timeline) {
        List<String> slots = IntStream.range(0, timeline.size())
                .filter(bucket -> timeline.requestsPerSecond(bucket) > 0)
                .mapToObj(bucket -> Long.toString(Math.round(timeline.startSeconds(bucket) * 1e9 / SLOT.toNanos())))
                .toList();
        return slots.stream()
                .limit(SLOTS_LISTED)
                .collect(Collectors.joining(", ", "", slots.size() > SLOTS_LISTED ? ", ..." : ""));
    }

    @Override
    Duration bucket() {
        return SLOT;
    }

    @Override
    void begin(Trial trial) {
        int answers = capacity();
        new Slots(trial, SLOT, arrivals -> arrivals > 2 * answers ? 0 : answers).begin();
    }

    private int capacity() {
        return capacity == null
                ? Math.max(1, clients * 3 / 10)
                : Values.within("--capacity", capacity, 1, 1_000_000_000);
    }
}

package io.github.retryreactive.simulator.model;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** A crowd that calls at once, and a service that answers a few of them in each slot. */
@Command(name = "herd", description = "2,000 clients call at once; the service answers 25 every 10 ms.", footer = """

                The service picks the requests that it answers at random. A client that fails waits for as many whole \
                slots as its delay holds, and at least one. Backoff runs from 200 ms to 5 s, with unlimited attempts. \
                The perfect schedule books each client into a free slot.""")
public final class Herd extends RaceModel {
    private static final Duration SLOT = Duration.ofMillis(10);
    private static final int CLIENTS_PER_ANSWER = 80;
    private static final Column DONE = Column.mean("Done (s)", 2, trial -> (trial.doneAt() + SLOT.toNanos()) / 1e9);

    @Option(
            names = "--capacity",
            paramLabel = "N",
            description = "Requests answered in a slot. Default: an 80th of the clients.")
    private @Nullable Integer capacity;

    public Herd() {
        super(2_000, 200, Duration.ofMillis(200), Duration.ofSeconds(5));
    }

    @Override
    String describe() {
        return Text.format(
                "%,d clients call at once. The service answers %,d in each 10 ms slot.", clients, capacity());
    }

    @Override
    List<Contender> reference() {
        return List.of(
                parser.parse("No jitter", "backoff=exponential"),
                parser.parse("Full jitter", "backoff=full"),
                parser.parse("Retry.backoff", "backoff=reactor"),
                parser.parse("Retry.backoff, jitter 1.0", "backoff=reactor:200ms:5s:1"),
                parser.parse("Full jitter, pacer", "backoff=full pacer=adaptive"),
                new Contender("A perfect schedule", 1, this::perfectSchedule));
    }

    /** Books each client that fails into the next slot with room, as only a coordinator could. */
    private RetryPolicy.Builder perfectSchedule() {
        AtomicInteger booked = new AtomicInteger();
        return RetryPolicy.builder().backoff(step -> SLOT.multipliedBy(1L + booked.getAndIncrement() / capacity()));
    }

    @Override
    List<Column> columns() {
        return List.of(
                work(), Column.mean("Busiest later slot", 0, Trial::mostRetriesInBucket), time(), Column.SUCCEEDED);
    }

    @Override
    Column work() {
        return Column.REQUESTS;
    }

    @Override
    Column time() {
        return DONE;
    }

    @Override
    Duration bucket() {
        return SLOT;
    }

    @Override
    void begin(Trial trial) {
        int answers = capacity();
        new Slots(trial, SLOT, arrivals -> answers).begin();
    }

    private int capacity() {
        return capacity == null
                ? Math.max(1, clients / CLIENTS_PER_ANSWER)
                : Values.within("--capacity", capacity, 1, Integer.MAX_VALUE);
    }
}

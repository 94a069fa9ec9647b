package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import picocli.CommandLine.Command;

/** Marc Brooker's model of optimistic concurrency, from "Exponential Backoff And Jitter". */
@Command(
        name = "contention",
        description = "100 clients race to update one versioned row (Marc Brooker's model).",
        footer = """

                Each client needs one write, which succeeds only if its version is current. An attempt is four \
                messages of about 10 ms each. Backoff runs from 10 ms (5 ms for decorrelated jitter) to 2 s. Requests \
                grow faster than clients, so keep to a few thousand.

                The model is from "Exponential Backoff And Jitter" (AWS Architecture Blog, 2015).""")
public final class Contention extends RaceModel {
    private static final Column WRITES = Column.mean("Writes", 0, Trial::requests);
    private static final Column LAST_VERDICT = Column.mean("Last verdict (ms)", 0, trial -> trial.doneAt() / 1e6);

    public Contention() {
        super(100, 100, Duration.ofMillis(10), Duration.ofSeconds(2));
    }

    @Override
    String describe() {
        return Text.format("%,d clients each need one write, which fails if another came since their read.", clients);
    }

    @Override
    List<Contender> reference() {
        return List.of(
                parser.parse("No backoff", "backoff=none"),
                parser.parse("No jitter", "backoff=exponential"),
                parser.parse("Equal jitter", "backoff=equal"),
                parser.parse("Full jitter", "backoff=full"),
                parser.parse("Decorrelated jitter", "backoff=decorrelated:5ms"));
    }

    @Override
    List<Column> columns() {
        return List.of(WRITES, LAST_VERDICT, Column.SUCCEEDED);
    }

    @Override
    Column work() {
        return WRITES;
    }

    @Override
    Column time() {
        return LAST_VERDICT;
    }

    @Override
    Duration bucket() {
        return Duration.ofMillis(50);
    }

    @Override
    boolean hasLuckOfItsOwn() {
        return true;
    }

    @Override
    void begin(Trial trial) {
        AtomicInteger version = new AtomicInteger();
        for (int i = 0; i < trial.clients; i++) {
            new Writer(trial, version).start();
        }
    }

    private static final class Writer extends Trial.Member {
        private final Trial trial;
        private final AtomicInteger version;

        Writer(Trial trial, AtomicInteger version) {
            super(trial);
            this.trial = trial;
            this.version = version;
        }

        @Override
        void attempt() {
            afterMessage(() -> {
                int read = version.get();
                afterMessage(() -> afterMessage(() -> write(read)));
            });
        }

        private void write(int read) {
            afterMessage(version.compareAndSet(read, read + 1) ? this::succeed : this::fail);
        }

        private void afterMessage(Runnable arrival) {
            double millis = Math.abs(10 + 2 * trial.run.world().nextGaussian());
            trial.run.events().after(Math.round(millis * 1e6), arrival);
        }
    }
}

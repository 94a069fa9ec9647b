package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.input.PolicyParser;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;

/** A model in which calls are made one after another to a service that always fails. */
abstract class DeadService extends CrowdModel {
    DeadService(int usualClients) {
        super(usualClients, 1, new PolicyParser("4", Duration.ofMillis(200), Duration.ofSeconds(5)));
    }

    @Override
    String describe() {
        return clients == 1
                ? "One call to a service that always fails."
                : Text.format("%,d calls in turn to a service that always fails.", clients);
    }

    @Override
    List<Column> columns() {
        return List.of(Column.REQUESTS, Column.mean("Per call", 2, trial -> (double) trial.requests() / trial.clients));
    }

    @Override
    final Duration bucket() {
        return Duration.ofSeconds(1);
    }

    @Override
    void begin(Trial trial) {
        call(trial, 1);
    }

    private static void call(Trial trial, int number) {
        new Trial.Doomed(trial) {
            @Override
            protected void ended(boolean succeeded) {
                super.ended(succeeded);
                if (number < trial.clients) {
                    trial.run.events().after(0, () -> call(trial, number + 1));
                }
            }
        }.start();
    }
}

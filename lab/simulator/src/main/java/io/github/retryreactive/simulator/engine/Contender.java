package io.github.retryreactive.simulator.engine;

import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * One way of retrying, and so one row of a table.
 *
 * @param layers how many retry loops are nested, each with a policy of its own
 * @param recipe gives a fresh budget, gate and pacer each time, since every process has its own
 */
public record Contender(String name, int layers, Supplier<RetryPolicy.Builder> recipe) {

    public boolean hasBudget() {
        return recipe.get().build().budget().isPresent();
    }

    public Contender withAttemptTimeout(Duration timeout) {
        return new Contender(name, layers, () -> recipe.get().attemptTimeout(timeout));
    }

    public Contender withoutBudget() {
        return new Contender(name, layers, () -> recipe.get().noBudget());
    }
}

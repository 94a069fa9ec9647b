package io.github.retryreactive.internal.loop;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.FailureReader;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The surface of an operator whose attempts have a cost. Immutable. */
public final class CostedOperator implements Surface {
    private final FailureReader reader;
    private final OptionalLong cost;

    public CostedOperator(FailureReader reader, long cost) {
        this.reader = reader;
        this.cost = Surface.checkedCost(cost);
    }

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        return reader.read(error);
    }

    @Override
    public OptionalLong cost() {
        return cost;
    }
}

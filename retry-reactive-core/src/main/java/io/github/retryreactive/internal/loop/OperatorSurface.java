package io.github.retryreactive.internal.loop;

import io.github.retryreactive.Targets;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.spi.FailureReader;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The surface of an operator whose attempts have a cost, or go to targets. Immutable. */
public final class OperatorSurface implements Surface {
    private final FailureReader reader;
    private final OptionalLong cost;
    private final @Nullable Targets<?> targets;

    private OperatorSurface(FailureReader reader, OptionalLong cost, @Nullable Targets<?> targets) {
        this.reader = reader;
        this.cost = cost;
        this.targets = targets;
    }

    /** Returns the surface of an operator that has only a cost. */
    public static Surface withCost(FailureReader reader, long cost) {
        return new OperatorSurface(reader, Surface.checkedCost(cost), null);
    }

    /** Returns an operator's surface with other targets. */
    public static Surface withTargets(Surface operator, Targets<?> targets) {
        return new OperatorSurface(operator, operator.cost(), Require.nonNull(targets, "targets"));
    }

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        return reader.read(error);
    }

    @Override
    public OptionalLong cost() {
        return cost;
    }

    @Override
    public @Nullable Targets<?> targets() {
        return targets;
    }
}

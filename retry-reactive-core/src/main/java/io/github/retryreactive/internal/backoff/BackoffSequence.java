package io.github.retryreactive.internal.backoff;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import java.time.Duration;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** One call's position in a backoff's delays. */
public final class BackoffSequence implements Backoff.Step {
    private final Backoff backoff;
    private final DoubleSupplier random;
    private int retry;
    private Duration previousDelay = Duration.ZERO;

    public BackoffSequence(Backoff backoff, DoubleSupplier random) {
        this.backoff = backoff;
        this.random = random;
    }

    public Duration next() {
        previousDelay = Require.notNegative(backoff.delay(this), "a backoff's delay");
        if (retry < Integer.MAX_VALUE) {
            retry++;
        }
        return previousDelay;
    }

    public void restart() {
        retry = 0;
        previousDelay = Duration.ZERO;
    }

    /** Not {@code Stream.generate}, which is unordered: each delay depends on those before it. */
    public Stream<Duration> stream() {
        return StreamSupport.stream(
                new Spliterators.AbstractSpliterator<Duration>(Long.MAX_VALUE, Spliterator.ORDERED) {
                    @Override
                    public boolean tryAdvance(Consumer<? super Duration> action) {
                        action.accept(next());
                        return true;
                    }
                },
                false);
    }

    @Override
    public int retry() {
        return retry;
    }

    @Override
    public Duration previousDelay() {
        return previousDelay;
    }

    @Override
    public double random() {
        return Nanos.checkedDraw(random.getAsDouble());
    }
}

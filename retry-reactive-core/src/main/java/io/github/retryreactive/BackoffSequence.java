package io.github.retryreactive;

import java.time.Duration;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** One call's position in a backoff's delays. */
final class BackoffSequence implements Backoff.Step {
    private final Backoff backoff;
    private final DoubleSupplier random;
    private int retry;
    private Duration previousDelay = Duration.ZERO;

    BackoffSequence(Backoff backoff, DoubleSupplier random) {
        this.backoff = backoff;
        this.random = random;
    }

    Duration next() {
        previousDelay = Require.notNegative(backoff.delay(this), "a backoff's delay");
        if (retry < Integer.MAX_VALUE) {
            retry++;
        }
        return previousDelay;
    }

    void restart() {
        retry = 0;
        previousDelay = Duration.ZERO;
    }

    /** Not {@code Stream.generate}, which is unordered: each delay depends on those before it. */
    Stream<Duration> stream() {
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

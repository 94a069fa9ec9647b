package io.github.retryreactive;

import static java.time.Duration.ofMillis;

/** What a budget sees of a call at one time. Not a record, whose fields Lincheck cannot read. */
final class Moment implements CallContext {
    static final Moment ZERO = new Moment(0);

    private final long nanoTime;

    Moment(long nanoTime) {
        this.nanoTime = nanoTime;
    }

    static Moment atMillis(long millis) {
        return new Moment(ofMillis(millis).toNanos());
    }

    @Override
    public long nanoTime() {
        return nanoTime;
    }

    @Override
    public double random() {
        return 0;
    }
}

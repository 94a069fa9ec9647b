package io.github.retryreactive;

/** A call's context at one reading of its clock, which spares reading it again. */
final class ClockReading implements CallContext {
    private final Settings settings;
    private final long now;

    ClockReading(Settings settings, long now) {
        this.settings = settings;
        this.now = now;
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public double random() {
        return settings.draw();
    }
}

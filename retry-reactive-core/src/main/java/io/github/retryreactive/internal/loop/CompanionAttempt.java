package io.github.retryreactive.internal.loop;

import org.jspecify.annotations.Nullable;

/**
 * An attempt under {@code retryWhen}, where the host subscribes to the source and cancels it.
 *
 * @param <T> the type of the companion's triggers
 */
public final class CompanionAttempt<T> extends Attempt<T, Void> {
    private final @Nullable Runnable trigger;

    /**
     * Makes an attempt for a loop, from {@link RetryLoop#newAttempt}.
     *
     * @param trigger tells the host to resubscribe; null for the first attempt, which the host makes unasked
     */
    public CompanionAttempt(RetryLoop<T> loop, AttemptRecord record, @Nullable Runnable trigger) {
        super(loop, record);
        this.trigger = trigger;
    }

    public AttemptRecord record() {
        return record;
    }

    @Override
    protected void subscribe() {
        if (trigger != null) {
            trigger.run();
        }
    }

    @Override
    protected void cancel(Void subscription) {}
}

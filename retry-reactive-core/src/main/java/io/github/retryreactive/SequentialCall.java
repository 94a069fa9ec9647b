package io.github.retryreactive;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.Next;
import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The public {@link RetryCall}: a {@link Call} whose attempts run one at a time, driven by somebody else's loop. */
final class SequentialCall implements RetryCall, Decider.Host, Surface {
    private final Settings settings;
    private final LongSupplier clock;
    private final FailureReader reader;
    private Call call;
    private volatile @Nullable AttemptRecord attempt;

    SequentialCall(Settings settings, LongSupplier clock, FailureReader reader) {
        this.settings = settings;
        this.clock = clock;
        this.reader = reader;
        this.call = new Call(settings, this, this, null);
    }

    @Override
    public long nanoTime() {
        return clock.getAsLong();
    }

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        return reader.read(error);
    }

    @Override
    public @Nullable HttpFailure seenFromAbove() {
        return reader.seenFromAbove();
    }

    @Override
    public void onGiveUp(Throwable error) {
        reader.onGiveUp(error);
    }

    /** The driver does not say when it has finished subscribing. */
    @Override
    public boolean mayStream() {
        return false;
    }

    @Override
    public boolean canWait() {
        return false;
    }

    @Override
    public Decision.@Nullable Stop start(@Nullable AttemptScope enclosing) {
        if (enclosing != null) {
            call = new Call(settings, this, this, Scope.of(enclosing));
        }
        return follow(call.next(false));
    }

    @Override
    public Decision.@Nullable Stop resume(boolean failureDiscarded) {
        if (attempt == null || !attempt.hasEnded()) {
            throw new IllegalStateException("No retry was decided");
        }
        return follow(call.next(failureDiscarded));
    }

    private Decision.@Nullable Stop follow(Next next) {
        if (next instanceof Next.Stop stop) {
            return stop.decision;
        }
        attempt = (AttemptRecord) next;
        return null;
    }

    @Override
    public Decision onFailure(Throwable error) {
        return call.onFailure(currentAttempt(), error);
    }

    @Override
    public Decision onTimeout() {
        AttemptRecord running = currentAttempt();
        if (running.hasEnded()) {
            return call.onHookTimeout();
        }
        running.onTimedOut();
        return call.onFailure(running, call.timeouts().failureOf(running, false));
    }

    @Override
    public void onFirstItem() {
        call.onFirstItem(currentAttempt());
    }

    @Override
    public void onSuccess() {
        call.onSuccess(currentAttempt());
    }

    @Override
    public void onCancel() {
        abandon();
        call.onCancel();
    }

    @Override
    public Decision.Stop abort(Throwable error) {
        abandon();
        return call.abort(error);
    }

    private void abandon() {
        AttemptRecord running = attempt;
        if (running != null) {
            call.onAbandoned(running);
        }
    }

    @Override
    public boolean hasTimeouts() {
        return call.hasTimeouts();
    }

    @Override
    public long startTimeout() {
        long nanos = call.timeouts().start(attempt == null || !attempt.hasEnded());
        return nanos == Nanos.UNLIMITED ? NO_TIMEOUT : Math.min(nanos, Nanos.LONGEST_WAIT);
    }

    @Override
    public AttemptRecord currentAttempt() {
        return Objects.requireNonNull(attempt, "The call has not started");
    }
}

package io.github.retryreactive;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.CallFactory;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** One call on a clock of its own, which a test takes through its attempts as an adapter would. */
final class DrivenCall {
    static final double HIGHEST_DRAW = Math.nextDown(1.0);

    /** Not zero, so that a reading mistaken for a length of time shows. */
    static final Duration START = ofDays(3);

    final List<RetryEvent> events = new ArrayList<>();
    final List<Throwable> givenUpOn = new ArrayList<>();
    final RetryCall call;

    private long now = START.toNanos();

    DrivenCall(RetryPolicy.Builder policy, UnaryOperator<CallFactory> surface) {
        FailureReader reader = new FailureReader() {
            @Override
            public HttpFailure read(Throwable error) {
                return error instanceof HttpError http ? http.exchange : null;
            }

            @Override
            public void onGiveUp(Throwable error) {
                givenUpOn.add(error);
            }
        };
        RetryPolicy heard = policy.build().toBuilder().listener(events::add).build();
        call = surface.apply(heard.calls()).newCall(() -> now, reader);
    }

    static DrivenCall unstarted(RetryPolicy.Builder policy) {
        return new DrivenCall(policy, UnaryOperator.identity());
    }

    static DrivenCall start(RetryPolicy.Builder policy) {
        return unstarted(policy).startIn(null);
    }

    /** The default policy, but with a wait of one second. */
    static RetryPolicy.Builder everySecond() {
        return RetryPolicy.builder().backoff(Backoff.fixed(ofSeconds(1)));
    }

    /** The default policy, but with waits of 1, 2, 4 seconds and so on, without end. */
    static RetryPolicy.Builder doubling() {
        return RetryPolicy.builder().unlimitedAttempts().backoff(Backoff.exponential(ofSeconds(1), ofHours(1)));
    }

    DrivenCall startIn(AttemptScope enclosing) {
        assertThat(call.start(enclosing)).isNull();
        return this;
    }

    DrivenCall after(Duration time) {
        now += time.toNanos();
        return this;
    }

    /** Fails the attempt, which must be retried, and returns the wait without serving it. */
    Duration waitAfter(Throwable error) {
        return waitIn(call.onFailure(error));
    }

    /** Fails the attempt, which must be retried; waits; starts the next; and returns the wait. */
    Duration retry(Throwable error) {
        return follow(call.onFailure(error));
    }

    Duration retry() {
        return retry(new IOException());
    }

    Duration follow(Decision retry) {
        Duration wait = waitIn(retry);
        assertThat(after(wait).call.resume(false)).isNull();
        return wait;
    }

    /** Fails the attempt, which must end the call. */
    Decision.Stop stop(Throwable error) {
        return stopIn(call.onFailure(error));
    }

    StopReason stopReason(Throwable error) {
        return stop(error).reason();
    }

    /** Fails every attempt until the call stops, and returns the waits. */
    List<Duration> failAlways(Throwable error) {
        List<Duration> waits = new ArrayList<>();
        for (Decision next = call.onFailure(error); next instanceof Decision.Retry; next = call.onFailure(error)) {
            waits.add(follow(next));
            assertThat(waits).hasSizeLessThan(100);
        }
        return waits;
    }

    /** Fails the attempt, and returns "RETRY" or the reason for the stop. */
    String verdictOn(Throwable error) {
        return call.onFailure(error) instanceof Decision.Stop stop
                ? stop.reason().name()
                : "RETRY";
    }

    RetryEvent lastEvent() {
        return events.get(events.size() - 1);
    }

    static Decision.Stop stopIn(Decision decision) {
        assertThat(decision).isInstanceOf(Decision.Stop.class);
        return (Decision.Stop) decision;
    }

    private static Duration waitIn(Decision decision) {
        assertThat(decision).isInstanceOf(Decision.Retry.class);
        return ofNanos(((Decision.Retry) decision).delayNanos());
    }
}

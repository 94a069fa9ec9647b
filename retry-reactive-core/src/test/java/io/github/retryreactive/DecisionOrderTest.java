package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.Decision;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A failure with every reason to stop gives the earliest, and pays nothing. Each row takes one reason away. */
class DecisionOrderTest {
    private static final List<StopReason> ORDER = List.of(
            StopReason.NOT_RETRYABLE,
            StopReason.NOT_IDEMPOTENT,
            StopReason.BODY_NOT_REPLAYABLE,
            StopReason.SERVER_REFUSED,
            StopReason.ITEM_DELIVERED,
            StopReason.ATTEMPTS_EXHAUSTED,
            StopReason.RETRY_AFTER_TOO_LONG,
            StopReason.TIME_EXHAUSTED,
            StopReason.REJECTED,
            StopReason.BUDGET_EXHAUSTED);

    private final List<RetryEvent> heard = new ArrayList<>();
    private int timesBudgetAsked;
    private HttpError error;
    private DrivenCall call;

    static List<StopReason> reasons() {
        return ORDER;
    }

    private Decision failWithAllReasonsFrom(StopReason first, RetryPolicy.Builder policy) {
        List<StopReason> present = ORDER.subList(ORDER.indexOf(first), ORDER.size());
        SpyGate gate = new SpyGate();
        gate.shutFor = present.contains(StopReason.REJECTED) ? ofHours(1) : Duration.ZERO;
        error = new HttpError(
                HttpError.response(
                        present.contains(StopReason.NOT_IDEMPOTENT) ? "POST" : "GET",
                        null,
                        present.contains(StopReason.NOT_RETRYABLE) ? 404 : 503,
                        present.contains(StopReason.SERVER_REFUSED) ? "x-should-retry: false" : "Server: test",
                        present.contains(StopReason.RETRY_AFTER_TOO_LONG) ? "Retry-After: 61" : "Retry-After: 10"),
                null);
        if (present.contains(StopReason.BODY_NOT_REPLAYABLE)) {
            error = error.with(HttpFailure.Fact.BODY_SPENT);
        }
        call = start(policy.maxAttempts(present.contains(StopReason.ATTEMPTS_EXHAUSTED) ? 1 : 2)
                .maxElapsed(present.contains(StopReason.TIME_EXHAUSTED) ? ofSeconds(10) : ofHours(1))
                .gate(gate)
                .listener(heard::add)
                .budget(any -> ++timesBudgetAsked < 0));
        if (present.contains(StopReason.ITEM_DELIVERED)) {
            call.call.onFirstItem();
        }
        return call.call.onFailure(error);
    }

    @ParameterizedTest
    @MethodSource("reasons")
    void theEarliestReasonWinsAndTheBudgetIsAskedLast(StopReason reason) {
        Decision.Stop stop = DrivenCall.stopIn(failWithAllReasonsFrom(reason, everySecond()));

        assertThat(stop.reason()).isEqualTo(reason);
        assertThat(timesBudgetAsked).isEqualTo(reason == StopReason.BUDGET_EXHAUSTED ? 1 : 0);
    }

    @ParameterizedTest
    @MethodSource("reasons")
    void theCallerGetsTheLastFailureItselfAndListenersGetTheReason(StopReason reason) {
        Decision.Stop stop = DrivenCall.stopIn(failWithAllReasonsFrom(reason, everySecond()));

        assertThat(stop.error()).isSameAs(error).hasNoSuppressedExceptions();
        assertThat(heard).singleElement().satisfies(event -> {
            assertThat(event.stopReason()).contains(reason);
            assertThat(event.failure()).containsSame(error);
        });
        assertThat(call.givenUpOn).isEqualTo(reason == StopReason.NOT_RETRYABLE ? List.of() : List.of(error));
    }

    @ParameterizedTest
    @MethodSource("reasons")
    void wrapFinalErrorWrapsEveryStopButNotRetryable(StopReason reason) {
        Throwable got = DrivenCall.stopIn(
                        failWithAllReasonsFrom(reason, everySecond().wrapFinalError()))
                .error();

        if (reason == StopReason.NOT_RETRYABLE) {
            assertThat(got).isSameAs(error);
        } else {
            assertThat(got)
                    .hasMessageEndingWith("after 1 attempt: " + reason)
                    .cause()
                    .isSameAs(error);
            assertThat(StopReason.of(got)).contains(reason);
        }
    }
}

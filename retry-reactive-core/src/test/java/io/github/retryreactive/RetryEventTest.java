package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.spi.Decision;
import java.io.IOException;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RetryEventTest {
    @Test
    void aRetryTellsWhoFailedHowWhenAndForHowLongItWaits() {
        HttpError error = HttpError.get(503);
        DrivenCall call = start(everySecond().name("forecast"));
        call.retry();

        Decision decision = call.after(ofMillis(30)).call.onFailure(error);

        RetryEvent event = call.lastEvent();
        assertThat(((Decision.Retry) decision).event()).isSameAs(event);
        assertThat(event.type()).isEqualTo(RetryEvent.Type.RETRY);
        assertThat(event.policyName()).isEqualTo("forecast");
        assertThat(event.attempt()).isEqualTo(2);
        assertThat(event.failure()).containsSame(error);
        assertThat(event.status()).hasValue(503);
        assertThat(event.delay()).isEqualTo(ofSeconds(1));
        assertThat(event.elapsed()).isEqualTo(ofMillis(1030));
        assertThat(event.stopReason()).isEmpty();
    }

    @Test
    void aSuccessCarriesNothingOfEarlierFailures() {
        DrivenCall call = start(everySecond());
        call.retry(HttpError.get(503));

        call.after(ofMillis(5)).call.onSuccess();

        RetryEvent event = call.lastEvent();
        assertThat(event.type()).isEqualTo(RetryEvent.Type.SUCCESS);
        assertThat(event.failure()).isEmpty();
        assertThat(event.status()).isEmpty();
        assertThat(event.delay()).isZero();
        assertThat(event).hasToString("[default] attempt 2 succeeded (1005 ms elapsed)");
    }

    @Test
    void aCancellationDuringAWaitIsReportedAndCountsNoSuccess() {
        SpyBudget budget = new SpyBudget();
        DrivenCall call = start(everySecond().budget(budget));
        call.waitAfter(new IOException());

        call.after(ofMillis(400)).call.onCancel();

        assertThat(call.events)
                .extracting(RetryEvent::type)
                .containsExactly(RetryEvent.Type.RETRY, RetryEvent.Type.CANCEL);
        assertThat(call.lastEvent()).hasToString("[default] cancelled at attempt 1 (400 ms elapsed)");
        assertThat(budget.heard).doesNotContain("success");
    }

    @Test
    void aListenerThatThrowsIsLoggedAndChangesNothingForTheCallOrOtherListeners() {
        try (CapturedLog log = new CapturedLog()) {
            DrivenCall call = start(everySecond().listener(event -> {
                throw new AssertionError("two\nlines");
            }));

            assertThat(call.failAlways(new IOException())).hasSize(3);
            assertThat(call.events).hasSize(4);
            assertThat(log.lines)
                    .hasSize(4)
                    .allSatisfy(line -> assertThat(line)
                            .startsWith("WARNING A retry listener threw")
                            .contains("two\\nlines at ", "RetryEventTest.java"));
        }
    }

    @Test
    void aBudgetOrPermitThatThrowsOnHearingOfASuccessDoesNotSpoilIt() {
        class Broken implements RetryBudget, Gate.Permit {
            @Override
            public boolean tryRetry(CallContext call) {
                return true;
            }

            @Override
            public void onSuccess(CallContext call) {
                throw new CallRejectedException("has no stack trace", StopReason.REJECTED);
            }

            @Override
            public void onFailure(CallContext call, Throwable failure) {}

            @Override
            public void onIgnored(CallContext call) {}
        }
        try (CapturedLog log = new CapturedLog()) {
            DrivenCall call = start(everySecond().budget(new Broken()).gate(any -> Optional.of(new Broken())));

            call.call.onSuccess();

            assertThat(call.lastEvent().type()).isEqualTo(RetryEvent.Type.SUCCESS);
            assertThat(log.lines)
                    .satisfiesExactly(
                            line -> assertThat(line).contains("permit threw"),
                            line -> assertThat(line).contains("budget threw"));
        }
    }
}

package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.internal.log.EventLog;
import io.github.retryreactive.spi.FailureReader;
import io.github.retryreactive.spi.RetryCall;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** What the log says when calls are not retried, so that a user can tell why. */
class ExplanationsTest {
    private final AtomicLong now = new AtomicLong();

    private void failOneCall(RetryPolicy policy) {
        RetryCall call = policy.calls().newCall(now::get, FailureReader.NONE);
        if (call.start(null) == null) {
            call.onFailure(new IOException());
        }
    }

    @Test
    void aSpentBudgetIsExplainedOnceAMinuteWhenNobodyListens() {
        RetryPolicy policy =
                everySecond().name("forecast").budget(call -> false).build();
        try (CapturedLog log = new CapturedLog()) {
            for (int second = 0; second <= 60; second++) {
                now.set(ofSeconds(second).toNanos());
                failOneCall(policy);
            }

            assertThat(log.lines)
                    .hasSize(2)
                    .allSatisfy(line -> assertThat(line)
                            .startsWith("WARNING [forecast] The retry budget is used up")
                            .contains("RetryPolicy.bulk()", "reset()"));
        }
    }

    @Test
    void aStopThatAnInnerLayerCausedIsExplainedOnceWithOrWithoutTheLoggingListener() {
        for (RetryPolicy.Builder outer : List.of(everySecond(), everySecond().listener(RetryListener.logging()))) {
            try (CapturedLog log = new CapturedLog()) {
                DrivenCall call = DrivenCall.start(outer);
                IOException error = new IOException();
                DrivenCall.unstarted(everySecond().name("inner\nline"))
                        .startIn(call.call.currentAttempt())
                        .failAlways(error);

                call.stop(error);

                assertThat(log.lines)
                        .singleElement()
                        .asString()
                        .contains("WARNING", "NOT_RETRYABLE", "'inner\\nline' gave up", "outlastInnerRetries(true)");
            }
        }
    }

    @Test
    void aShutGateIsExplainedUnlessThereIsAListener() {
        RetryPolicy.Builder shut = everySecond().gate(call -> Optional.empty());
        try (CapturedLog log = new CapturedLog()) {
            failOneCall(shut.build());
            failOneCall(shut.listener(event -> {}).build());

            assertThat(log.lines).singleElement().asString().contains("The gate is refusing");
        }
    }

    @Test
    void anUnknownEffectTellsReadsWhatToSetButNotTransactions() {
        FailureClassifier unknown = error -> Optional.of(Verdict.transientFailure());
        try (CapturedLog log = new CapturedLog()) {
            start(everySecond().classifier(unknown)).stop(new IOException());
            start(RetryPolicy.transaction().classifier(unknown)).stop(new IOException());

            assertThat(log.lines).singleElement().asString().contains("Idempotency.ALWAYS");
        }
    }

    @Test
    void theLoggingListenerReportsABreakersChangesAndSumsUpItsRefusals() {
        List<String> lines = new ArrayList<>();
        RetryPolicy policy = everySecond()
                .maxAttempts(1)
                .gate(CircuitBreakerGate.builder().windowSize(2).build())
                .listener(new EventLog(lines::add, lines::add, now::get))
                .build();

        for (int call = 0; call < 101; call++) {
            failOneCall(policy);
        }
        now.set(ofSeconds(30).toNanos());
        policy.calls().newCall(now::get, FailureReader.NONE).start(null);

        assertThat(lines)
                .satisfiesExactly(
                        line -> assertThat(line).isEqualTo("[default] the circuit breaker went from CLOSED to OPEN"),
                        line -> assertThat(line).contains("ATTEMPTS_EXHAUSTED"),
                        line -> assertThat(line).contains("REJECTED"),
                        line -> assertThat(line).isEqualTo("[default] 99 more calls were refused"),
                        line -> assertThat(line).endsWith("from OPEN to HALF_OPEN"));
    }

    @Test
    void refusalsThatGoOnAreReportedOnceAMinute() {
        List<String> lines = new ArrayList<>();
        RetryPolicy policy = everySecond()
                .gate(call -> Optional.empty())
                .listener(new EventLog(lines::add, lines::add, now::get))
                .build();

        for (int second = 0; second <= 60; second++) {
            now.set(ofSeconds(second).toNanos());
            failOneCall(policy);
        }

        assertThat(lines).hasSize(3).element(1).isEqualTo("[default] 59 more calls were refused");
    }

    @Test
    void aTokenInAUrlsPathIsNotLogged() {
        RetryEvent event = RetryEvent.builder(RetryEvent.Type.STOP)
                .failure(new IOException("503 from POST https://api.example.com:8443/bot123:abc/send"))
                .build();

        assertThat(event.toString()).endsWith("503 from POST https://api.example.com:8443/...");
    }
}

package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.FailureReader;
import java.io.IOException;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A call judges an attempt by the requests that an HTTP client made inside it. */
class EnclosedRequestTest {
    private final DrivenCall outer = start(everySecond());

    @ParameterizedTest
    @CsvSource({
        "GET, RETRY",
        "POST, NOT_IDEMPOTENT",
        "GET POST, NOT_IDEMPOTENT",
        "POST GET, NOT_IDEMPOTENT",
        "PUT GET, BODY_NOT_REPLAYABLE"
    })
    void oneRequestThatMustNotBeRepeatedStopsTheCall(String methods, String verdict) {
        for (String method : methods.split(" ", -1)) {
            HttpFailure request = HttpFailure.ofRequest(method, null);
            send(method.equals("PUT") ? request.with(HttpFailure.Fact.BODY_SPENT) : request);
        }

        assertThat(outer.verdictOn(new TimeoutException())).isEqualTo(verdict);
    }

    @Test
    void aWriteCountsWhateverEndsTheAttempt() {
        send(HttpFailure.ofRequest("POST", null));

        assertThat(outer.verdictOn(new IOException())).isEqualTo("NOT_IDEMPOTENT");
    }

    private void send(HttpFailure request) {
        FailureReader client = new FailureReader() {
            @Override
            public HttpFailure read(Throwable error) {
                return request;
            }

            @Override
            public HttpFailure seenFromAbove() {
                return request;
            }
        };
        everySecond().build().calls().newCall(() -> 0, client).start(outer.call.currentAttempt());
    }
}

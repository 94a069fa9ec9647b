package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.LogRecord;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoggingListenerTest {
    private static final String RETRY =
            "[forecast] attempt 1 failed, retrying in 1000 ms (0 ms elapsed): java.io.IOException: reset, caused by java.io.EOFException";
    private static final String STOP =
            "[forecast] stopped at attempt 2, NOT_RETRYABLE (1000 ms elapsed): HTTP 404: io.github.retryreactive.HttpError";

    private static void endThreeCallsInEveryWay(RetryListener listener) {
        RetryPolicy.Builder policy = everySecond().name("forecast").listener(listener);
        start(policy).call.onSuccess();
        start(policy).call.onCancel();
        DrivenCall call = start(policy);
        call.retry(new IOException("reset", new Exception(new EOFException("secret"))));
        call.stop(HttpError.get(404, "Set-Cookie: secret"));
    }

    private static String logged(String message) {
        List<String> lines = new ArrayList<>();
        start(everySecond().listener(RetryListener.logging(lines::add))).retry(new IOException(message));
        assertThat(lines).hasSize(1);
        return lines.get(0).split("IOException: ", 2)[1];
    }

    @Test
    void eachRetryAndStopIsOneLineAndNothingElseIsLogged() {
        List<String> lines = new ArrayList<>();

        endThreeCallsInEveryWay(RetryListener.logging(lines::add));

        assertThat(lines).containsExactly(RETRY, STOP);
    }

    @Test
    void aPlainAnswerSuchAsA404IsNotLoggedButA500Is() {
        List<String> lines = new ArrayList<>();
        RetryPolicy.Builder policy = everySecond().listener(RetryListener.logging(lines::add));

        start(policy).stop(HttpError.get(404));
        start(policy).stop(HttpError.get(500));

        assertThat(lines).singleElement().asString().contains("HTTP 500");
    }

    @Test
    void aPollThatIsStillWaitingIsNotCalledAFailure() {
        try (CapturedLog log = new CapturedLog()) {
            RetryListener.logging()
                    .onEvent(RetryEvent.builder(RetryEvent.Type.RETRY)
                            .delay(Duration.ofSeconds(1))
                            .build());

            assertThat(log.lines)
                    .containsExactly(
                            "INFO [default] attempt 1 had no result yet, asking again in 1000 ms (0 ms elapsed)");
        }
    }

    @Test
    void disablingRetriesIsLoggedWithoutAnyListener() {
        try (CapturedLog log = new CapturedLog()) {
            everySecond().name("forecast").build().disableRetries();

            assertThat(log.lines).containsExactly("WARNING [forecast] retries were disabled");
        }
    }

    @Test
    void theDefaultLoggerGetsRetriesAsInfoAndStopsAsWarnings() {
        try (CapturedLog log = new CapturedLog()) {
            endThreeCallsInEveryWay(RetryListener.logging());

            assertThat(log.lines).containsExactly("INFO " + RETRY, "WARNING " + STOP);
        }
    }

    @Test
    void formattersLoadWhenTheListenerIsMadeRatherThanOnAnEventLoop() {
        AtomicBoolean loaded = new AtomicBoolean();
        try (CapturedLog log = new CapturedLog()) {
            log.handler().setFormatter(new SimpleFormatter() {
                @Override
                public String format(LogRecord entry) {
                    loaded.set(true);
                    return "";
                }
            });

            RetryListener.logging();

            assertThat(loaded).isTrue();
            assertThat(log.lines).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, '\t', '\r', 0x0b, 0x1b, 0x7f, 0x85, 0x2028, 0x2029, 0x202e, 0xd800})
    void charactersThatBreakOrSteerALineAreEscaped(int character) {
        assertThat(logged("a" + (char) character + "b")).isEqualTo(String.format(Locale.ROOT, "a\\u%04xb", character));
    }

    @Test
    void aPolicysNameStaysOnTheLineToo() {
        DrivenCall call = start(everySecond().name("two\nlines"));
        call.retry();

        assertThat(call.lastEvent().toString()).startsWith("[two\\nlines]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Connection refused: localhost/127.0.0.1:8080",
                "Gr\u00f6\u00dfe \ud83d\ude00 {0} %s $1",
                "Is it up? No"
            })
    void ordinaryTextIsKept(String message) {
        assertThat(logged(message)).isEqualTo(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "503 from GET http://localhost/forecast?key=secret",
                "503 from GET http://localhost/forecast?city=New York&key=secret",
                "503 from GET /forecast?a=1\n&key=secret",
                "503 from GET http://ann:secret@localhost/forecast",
                "503 Unexpected char 0x0a at 6 in X-Api-Key value: secret",
                "503 invalid header value: \"secret\"",
                "503 For input string: \"secret\"",
                "503 Invalid mime type \"secret\"",
                "503 Authorization: Basic secret",
                "503 with headers [X-Api-Key: secret]",
                "503 DefaultHttpHeaders[X-Api-Key: secret]",
                "503 with cookies {session=secret}",
                "503 X-Api-Key has several values: [secret, secret]"
            })
    void queryStringsCredentialsAndHeaderValuesAreLeftOut(String message) {
        assertThat(logged(message)).startsWith("503 ").doesNotContain("secret");
    }

    @Test
    void aLongMessageIsCutWithoutBaringCredentials() {
        String fits = "x".repeat(200);

        assertThat(logged(fits)).isEqualTo(fits);
        assertThat(logged(fits.repeat(1000))).isEqualTo(fits + "...");
        assertThat(logged("http://ann:secret" + fits + "@localhost/")).isEqualTo("http://localhost/");
    }
}

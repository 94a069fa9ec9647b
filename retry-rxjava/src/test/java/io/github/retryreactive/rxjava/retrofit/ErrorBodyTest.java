package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.StopReason.ATTEMPTS_EXHAUSTED;
import static io.github.retryreactive.StopReason.NOT_RETRYABLE;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.raw;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.rxjava.RxRetry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.annotation.Annotation;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.HttpException;

/** Who can read an error response's body, and how much of it is kept. */
class ErrorBodyTest extends Fixture {
    private static final String QUOTA_SPENT = "{\"error\": {\"code\": \"insufficient_quota\"}}";

    private static ResponseBody bodyOf(Throwable error) {
        return ((HttpException) error).response().errorBody();
    }

    private String read(String how, Throwable error) {
        try {
            return switch (how) {
                case "string" -> bodyOf(error).string();
                case "source" -> bodyOf(error).source().readUtf8();
                default ->
                    retrofit()
                            .<Integer>responseBodyConverter(Integer.class, new Annotation[0])
                            .convert(bodyOf(error))
                            .toString();
            };
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "true, string, string, string",
        "false, string, string, converter",
        "true, converter, converter, converter",
        "true, converter, string, converter",
        "true, string, converter, string",
        "false, string, source, source"
    })
    void aRuleAndHintFromReadTheBodyAndTheCallerStillGetsIt(boolean tame, String rule, String hint, String caller) {
        tamed = tame;
        policy.retryAfterMode(RetryAfterMode.AT_LEAST)
                .retryOnly(RetryRule.when(error -> read(rule, error).equals("7")))
                .hintFrom(error -> Optional.of(RetryHint.after(Duration.ofMillis(Long.parseLong(read(hint, error))))));
        server.script(reply(400, "7"));

        Throwable error = errorOf(api().get());

        assertStopped(ATTEMPTS_EXHAUSTED, 3);
        assertThat(events.get(0).delay()).isEqualTo(Duration.ofMillis(7));
        assertThat(error).isSameAs(events.get(2).failure().orElseThrow());
        assertThat(read(caller, error)).isEqualTo("7");
    }

    @Test
    void aSpentQuotaIsToldFromARateLimitByTheBody() {
        server.script(reply(429, QUOTA_SPENT));

        assertThat(read("string", errorOf(api().get()))).isEqualTo(QUOTA_SPENT);
        assertStopped(NOT_RETRYABLE, 1);

        Throwable error = errorOf(apiWithoutRetries().get().compose(RxRetry.transformer(policy.build())));
        assertThat(read("string", error)).isEqualTo(QUOTA_SPENT);
        assertStopped(NOT_RETRYABLE, 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anErrorBodyOfAGigabyteIsCutAtFourMebibytes(boolean statesItsLength) throws IOException {
        AtomicLong written = new AtomicLong();
        byte[] block = new byte[1 << 16];
        Server.Reply head = statesItsLength ? head(503, 1 << 30) : raw("HTTP/1.1 503 Busy\r\n\r\n");
        server.script(head.then(socket -> {
            for (int i = 0; i < (1 << 30) / block.length; i++) {
                socket.getOutputStream().write(block);
                written.addAndGet(block.length);
            }
            socket.close();
        }));
        policy.maxAttempts(2);

        Throwable error = errorOf(api().get());

        assertStopped(ATTEMPTS_EXHAUSTED, 2);
        assertThat(bodyOf(error).bytes().length).isEqualTo(4 << 20);
        assertThat(written).hasValueLessThan(2L << 30);
    }

    @Test
    void aSuccessIsNeverCut() throws IOException {
        server.script(reply(200, "x".repeat(5 << 20)));

        assertThat(valueOf(api().download().singleOrError()).bytes().length).isEqualTo(5 << 20);
    }
}

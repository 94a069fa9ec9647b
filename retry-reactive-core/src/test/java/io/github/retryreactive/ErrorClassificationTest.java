package io.github.retryreactive;

import static io.github.retryreactive.DrivenCall.everySecond;
import static io.github.retryreactive.DrivenCall.start;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.loop.InnerStop;
import io.github.retryreactive.internal.loop.InnerStops;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ReadPendingException;
import java.nio.charset.MalformedInputException;
import java.nio.file.NoSuchFileException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ErrorClassificationTest {
    private static final RetryRule EVERYTHING = RetryRule.when(error -> true);

    static Stream<Throwable> transientErrors() {
        return Stream.of(
                new IOException(),
                new ConnectException("Connection refused"),
                new SocketException("Connection reset"),
                new SocketException("Canceled"),
                new UnknownHostException("example.invalid"),
                new ClosedChannelException(),
                new ProtocolException("unexpected end of stream"),
                new IOException(new EOFException()),
                new SSLHandshakeException("Remote host terminated the handshake"),
                new TimeoutException(),
                new SocketTimeoutException(),
                new HttpTimeoutException("request timed out"),
                new InterruptedIOException("deadline reached"),
                new InterruptedIOException("timeout").initCause(new IOException("Canceled")),
                new TimeoutException().initCause(new InterruptedException()),
                new RuntimeException(new ExecutionException(new UncheckedIOException(new IOException()))));
    }

    static Stream<Throwable> lastingErrors() {
        return Stream.of(
                new IllegalStateException(),
                new AssertionError(),
                new SSLHandshakeException("PKIX path building failed").initCause(new CertificateException()),
                new SSLHandshakeException("Received fatal alert: bad_certificate"),
                new SSLHandshakeException("Received fatal alert: unknown_ca"),
                new SSLHandshakeException("Received fatal alert: protocol_version"),
                new SSLException("Unsupported or unrecognized SSL message"),
                new ProtocolException("Too many follow-up requests: 21"),
                new SSLPeerUnverifiedException("Hostname not verified"),
                new FileNotFoundException(),
                new IOException(new NoSuchFileException("settings.json")),
                new MalformedInputException(1),
                new EOFException("End of input at line 1 column 9 path $.city"));
    }

    static Stream<Throwable> errorsThatNoRuleRetries() {
        return Stream.of(
                new OutOfMemoryError(),
                new StackOverflowError(),
                new NoClassDefFoundError(),
                new InterruptedException(),
                new InterruptedIOException(),
                new ClosedByInterruptException(),
                new CancellationException(),
                new IOException("Canceled"),
                new IOException(new InterruptedException()),
                new TimeoutException().initCause(new OutOfMemoryError()),
                new CallRejectedException("inner", StopReason.REJECTED),
                new IOException(
                        new RetriesStoppedException("inner", StopReason.ATTEMPTS_EXHAUSTED, 4, new IOException())),
                HttpError.get(503).with(HttpFailure.Fact.GIVEN_UP_ON));
    }

    @ParameterizedTest
    @MethodSource("transientErrors")
    void brokenConnectionsAndTimeoutsAreRetriedByDefault(Throwable error) {
        assertThat(start(everySecond()).verdictOn(error)).isEqualTo("RETRY");
    }

    @ParameterizedTest
    @MethodSource("lastingErrors")
    void errorsThatWouldComeAgainAreRetriedOnlyOnRequest(Throwable error) {
        assertThat(start(everySecond()).verdictOn(error)).isEqualTo("NOT_RETRYABLE");
        assertThat(start(everySecond().alsoRetry(EVERYTHING)).verdictOn(error)).isEqualTo("RETRY");
    }

    @ParameterizedTest
    @MethodSource("errorsThatNoRuleRetries")
    void fatalErrorsInterruptionCancellationAndALowerLayersVerdictAreFinal(Throwable error) {
        assertThat(start(everySecond().alsoRetry(EVERYTHING)).verdictOn(error)).isEqualTo("NOT_RETRYABLE");
    }

    @Test
    void aSubclassOfCancellationIsRetriedOnlyByARuleThatNamesIt() {
        class TimedOut extends CancellationException {
            private static final long serialVersionUID = 1L;
        }
        RetryPolicy.Builder naming =
                everySecond().alsoRetry(RetryRule.on(TimedOut.class).atMost(1));
        RetryPolicy.Builder general =
                everySecond().alsoRetry(RetryRule.on(Exception.class, CancellationException.class));

        assertThat(start(naming).verdictOn(new ExecutionException(new TimedOut())))
                .isEqualTo("RETRY");
        assertThat(start(naming).verdictOn(new TimedOut().initCause(new InterruptedException())))
                .isEqualTo("NOT_RETRYABLE");
        assertThat(start(naming.alsoRetry(EVERYTHING)).verdictOn(new CancellationException()))
                .isEqualTo("NOT_RETRYABLE");
        assertThat(start(general).verdictOn(new TimedOut())).isEqualTo("NOT_RETRYABLE");
    }

    @Test
    void aRefusedConnectionNeverLeftSoEvenAWriteIsRetried() {
        RetryPolicy.Builder writes = everySecond().idempotency(Idempotency.NEVER);

        assertThat(start(writes).verdictOn(new ConnectException("Connection refused")))
                .isEqualTo("RETRY");
        assertThat(start(writes).verdictOn(new SocketException("Connection reset")))
                .isEqualTo("NOT_IDEMPOTENT");
    }

    @Test
    void anUnknownOutcomeIsRepeatedOnlyIfTheUserSaysSo() {
        SQLException lost = new SQLException("I/O error", "08006", new IOException());

        assertThat(start(everySecond()).verdictOn(lost)).isEqualTo("NOT_IDEMPOTENT");
        assertThat(start(RetryPolicy.transaction()).verdictOn(lost)).isEqualTo("NOT_IDEMPOTENT");
        assertThat(start(everySecond().idempotency(Idempotency.ALWAYS)).verdictOn(lost))
                .isEqualTo("RETRY");
        assertThat(start(everySecond().alsoRetry(RetryRule.on(SQLException.class)))
                        .verdictOn(lost))
                .isEqualTo("RETRY");
        assertThat(start(RetryPolicy.reconnecting()).verdictOn(lost)).isEqualTo("RETRY");
    }

    @Test
    void aTransactionIsRetriedAfterAConflictAndNotAfterABareTimeout() {
        assertThat(start(RetryPolicy.transaction()).verdictOn(new RuntimeException(new SQLException("", "40P01"))))
                .isEqualTo("RETRY");
        assertThat(start(RetryPolicy.transaction()).verdictOn(new TimeoutException()))
                .isEqualTo("NOT_IDEMPOTENT");
    }

    @Test
    void aDatabasesRollbackInsideAnHttpErrorDoesNotMakeThePostSafe() {
        HttpError post = new HttpError(HttpError.post(503).exchange, new SQLException("", "40001"));

        assertThat(start(everySecond()).verdictOn(post)).isEqualTo("NOT_IDEMPOTENT");
    }

    @Test
    void aPolicyThatAcceptsAnyHintIgnoresOneOfYears() {
        RetryPolicy.Builder patient = RetryPolicy.reconnecting().backoff(Backoff.fixed(Duration.ofSeconds(1)));

        for (String absurd : List.of("999999999", "99999999999999999999999", "Fri, 31 Dec 9999 23:59:59 GMT")) {
            DrivenCall call = start(patient);
            call.retry(HttpError.get(503, "Retry-After: " + absurd));
            assertThat(call.lastEvent().delay()).hasSeconds(1);
        }
    }

    @Test
    void aCauseChainThatLoopsIsRetriedAndLoggedWithoutHanging() {
        Exception outer = new Exception();
        outer.initCause(new Exception(new IOException(outer)));
        DrivenCall call = start(everySecond());

        call.retry(outer);

        assertThat(call.lastEvent().toString()).endsWith("java.lang.Exception");
    }

    @Test
    void anErrorThatAClientGaveUpOnIsNotRetriedAtAnyDepthByACallThatWasRunningThen() {
        IOException error = new IOException();
        DrivenCall running = start(everySecond());
        InnerStops.report(error, InnerStop.giveUp("client", null), true, () -> 0, null);

        assertThat(running.verdictOn(new RuntimeException(error))).isEqualTo("NOT_RETRYABLE");
        assertThat(start(everySecond()).verdictOn(error)).isEqualTo("RETRY");
    }

    @Test
    void jettysPendingReadIsABrokenConnection() {
        assertThat(start(everySecond()).verdictOn(new ReadPendingException())).isEqualTo("RETRY");
    }

    @Test
    void anErrorStatusDecidesAloneWhereASuccessGoesByItsCause() {
        Function<HttpError, String> verdict = error -> start(everySecond()).verdictOn(error);
        HttpFailure ok = HttpError.get(200).exchange;

        assertThat(verdict.apply(new HttpError(ok, new IOException()))).isEqualTo("RETRY");
        assertThat(verdict.apply(new HttpError(ok, new IllegalStateException())))
                .isEqualTo("NOT_RETRYABLE");
        assertThat(verdict.apply(new HttpError(HttpError.get(400).exchange, new IOException())))
                .isEqualTo("NOT_RETRYABLE");
    }

    @Test
    void aConflictIsRetriedOnlyWhenItAnswersARetry() {
        HttpError conflict = new HttpError(HttpError.response("POST", "order-1", 409), null);
        DrivenCall retried = start(everySecond());
        retried.retry();

        assertThat(retried.verdictOn(conflict)).isEqualTo("RETRY");
        assertThat(start(everySecond()).verdictOn(conflict)).isEqualTo("NOT_RETRYABLE");
    }

    @ParameterizedTest
    @CsvSource({"BY_METHOD,RETRY", "ALWAYS,RETRY", "NEVER,NOT_IDEMPOTENT"})
    void aBareTimeoutIsSafeToRepeatUnlessThePolicyIsForWrites(Idempotency idempotency, String verdict) {
        assertThat(start(everySecond().idempotency(idempotency)).verdictOn(new TimeoutException()))
                .isEqualTo(verdict);
    }
}

package io.github.retryreactive.conformance.drivers;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoException;
import com.mongodb.MongoOperationTimeoutException;
import com.mongodb.MongoSocketOpenException;
import com.mongodb.MongoSocketReadException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.ServerAddress;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.ClosedChannelException;
import java.security.cert.CertificateException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.EmptyResultDataAccessException;

/** Uses the drivers' own exception classes. The tests in {@code tests/services} get such errors from real servers. */
class DriverErrorsTest {
    private static final ServerAddress SERVER = new ServerAddress("127.0.0.1");

    private static MongoException labelled(MongoException error, String... labels) {
        Stream.of(labels).forEach(error::addLabel);
        return error;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            112   | TransientTransactionError                                | writes, nothing
            11600 | TransientTransactionError                                | writes, failure
            50    | UnknownTransactionCommitResult                           | reads, failure
            251   | TransientTransactionError UnknownTransactionCommitResult | reads, failure
            8     | RetryableWriteError NoWritesPerformed                    | reads, failure
            462   | SystemOverloadedError RetryableError                     | reads, failure
            189   | None                                                     | reads, failure
            11000 | None                                                     | never, success
            8     | None                                                     | never, nothing
            """)
    void mongoDbsLabelsDecideBeforeItsCodes(int code, String labels, String expected) {
        assertThat(Reading.of(labelled(new MongoException(code, ""), labels.split(" ", -1))))
                .isEqualTo(expected);
    }

    @Test
    void mongoDbsClassesTellALostConnectionFromOneThatWasNeverMade() {
        MongoException lost = new MongoSocketReadException("", SERVER, new IOException("Connection reset"));

        assertThat(Reading.of(lost)).isEqualTo("reads, failure");
        assertThat(Reading.of(labelled(lost, "TransientTransactionError"))).isEqualTo("writes, failure");
        assertThat(Reading.of(new MongoOperationTimeoutException(""))).isEqualTo("reads, failure");
        assertThat(Reading.of(new MongoTimeoutException(""))).isEqualTo("writes, failure");
        assertThat(Reading.of(new MongoSocketOpenException("", SERVER, new EOFException())))
                .isEqualTo("writes, failure");
        assertThat(Reading.of(new MongoSocketOpenException("", SERVER, new CertificateException())))
                .startsWith("never");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NOREPLICAS Not enough good replicas to write. | writes, failure
            ERR max number of clients reached             | writes, failure
            LOADING                                       | writes, failure
            BUSYGROUP Consumer Group name already exists  | never, success
            ERR value is not an integer                   | never, success
            WRONGPASS invalid username-password pair      | never, success
            NOAUTH Authentication required.               | never, success
            MISCONF Errors writing to the AOF file        | never, nothing
            """)
    void theFirstWordsOfRedissReplyDecide(String reply, String expected) {
        RedisException error = new RedisCommandExecutionException(reply);

        assertThat(Reading.of(error)).isEqualTo(expected);
        assertThat(Reading.of(new RedisConnectionException("Unable to connect", error)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Master is currently unknown: []                                                  | writes, failure
            Currently not connected. Commands are rejected.                                  | writes, failure
            Request queue size exceeded: 2. Commands are not accepted until the queue drops. | writes, nothing
            Connection disconnected                                                          | reads, failure
            Something new                                                                    | never, nothing
            """)
    void lettucesOwnErrorsGoByTheirWords(String message, String expected) {
        assertThat(Reading.of(new RedisException(message))).isEqualTo(expected);
    }

    @Test
    void lettucesClassesAndCausesDecideTheRest() {
        assertThat(Reading.of(new RedisConnectionException("Unable to connect")))
                .isEqualTo("writes, failure");
        assertThat(Reading.of(new RedisConnectionException("", new CertificateException())))
                .startsWith("never");
        assertThat(Reading.of(new RedisCommandTimeoutException())).isEqualTo("reads, failure");
        assertThat(Reading.of(new RedisException(new ClosedChannelException()))).isEqualTo("reads, failure");
    }

    /** A full server and a wrong password both give these errors when Lettuce loses the reply. */
    @Test
    void aHandshakeWhoseReplyLettuceLostIsAFailedConnection() {
        for (Exception cause : new Exception[] {
            new IllegalStateException("RedisHandshakeHandler not registered"),
            new RedisConnectionException("Connection closed prematurely"),
            new ClosedChannelException()
        }) {
            assertThat(Reading.of(new RedisConnectionException("Unable to connect", new CompletionException(cause))))
                    .isEqualTo("writes, failure");
        }
    }

    @Test
    void anyIoErrorOnLettucesThreadMayHaveCutAWrite() throws Exception {
        for (IOException error : new IOException[] {new IOException("Broken pipe"), new ClosedChannelException()}) {
            FutureTask<String> reading = new FutureTask<>(() -> Reading.of(error));
            new Thread(reading, "lettuce-nioEventLoop-4-1").start();

            assertThat(reading.get()).isEqualTo("reads, failure");
            assertThat(Reading.of(error)).isEqualTo("by default, failure");
        }
    }

    @Test
    void springDataShowsTheConnectionOfADriverThatWeDoNotKnow() {
        assertThat(Reading.of(new DataAccessResourceFailureException("", new EOFException())))
                .isEqualTo("reads, failure");
        assertThat(Reading.of(new DataAccessResourceFailureException("", new ConnectException())))
                .isEqualTo("writes, failure");
        assertThat(Reading.of(new DataAccessResourceFailureException(""))).isEqualTo("never, nothing");
        assertThat(Reading.of(new EmptyResultDataAccessException(1))).isEqualTo("never, success");
    }

    @Test
    @SuppressWarnings("serial")
    void anUnknownErrorThatIsNamedAfterAConnectionIsNoSignOfHealth() {
        class ClosedConnectionException extends RuntimeException {}
        class ConnectionClosedException extends IOException {}

        assertThat(Reading.of(new IllegalStateException(new ClosedConnectionException())))
                .isEqualTo("never, nothing");
        assertThat(Reading.of(new ConnectionClosedException())).isEqualTo("by default, failure");
        assertThat(Reading.of(new IllegalStateException("No such customer"))).isEqualTo("never, success");
    }
}

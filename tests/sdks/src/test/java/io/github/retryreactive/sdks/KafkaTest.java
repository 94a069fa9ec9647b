package io.github.retryreactive.sdks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Library.class)
@Timeout(60)
class KafkaTest {
    // "Retriable" does not mean that the record was not written. It may be in the log after a network error, a timed-out
    // request or an expired batch, and a leader can lose its place while it waits for the replicas.
    static final FailureClassifier KAFKA = error -> {
        if (!(error instanceof RetriableException)) {
            return Optional.empty();
        }
        Verdict verdict = Verdict.transientFailure();
        boolean notWritten = error instanceof NotEnoughReplicasException
                || error instanceof BufferExhaustedException
                || String.valueOf(error.getMessage()).contains("not present in metadata");
        return Optional.of(notWritten ? verdict.hadNoEffect() : verdict);
    };

    private final Library library;
    private final RetryPolicy.Builder policy = RetryPolicy.builder().classifier(KAFKA);
    private final Map<String, Object> settings = new HashMap<>();

    @AutoClose
    private final Broker broker = new Broker();

    KafkaTest(Library library) {
        this.library = library;
    }

    private String endingOfASend(RetryPolicy.Builder policy, int port) {
        settings.put(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, Broker.HOST + ":" + port);
        settings.put(ProducerConfig.RETRIES_CONFIG, 0);
        try (Producer<String, String> producer =
                new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            return library.ending(policy, () -> send(producer));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback hears the result.
    private static CompletionStage<?> send(Producer<String, String> producer) {
        CompletableFuture<Object> result = new CompletableFuture<>();
        producer.send(new ProducerRecord<>(Broker.TOPIC, "A-17"), (written, error) -> {
            if (error == null) {
                result.complete(written);
            } else {
                result.completeExceptionally(error);
            }
        });
        return result;
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            NOT_ENOUGH_REPLICAS,              SUCCESS at 2,        2
            NOT_ENOUGH_REPLICAS_AFTER_APPEND, NOT_IDEMPOTENT at 1, 1
            NOT_LEADER_OR_FOLLOWER,           NOT_IDEMPOTENT at 1, 1
            REQUEST_TIMED_OUT,                NOT_IDEMPOTENT at 1, 1
            NETWORK_EXCEPTION,                NOT_IDEMPOTENT at 1, 1
            TOPIC_AUTHORIZATION_FAILED,       NOT_RETRYABLE at 1,  1
            """)
    void aRecordIsSentAgainOnlyIfItCannotBeInTheLog(Errors error, String ending, int writes) {
        broker.replies(error);

        assertThat(endingOfASend(policy, broker.port())).isEqualTo(ending);
        assertThat(broker.writes()).isEqualTo(writes);
    }

    @Test
    void withoutTheClassifierARetriableErrorEndsTheCall() {
        broker.replies(Errors.NOT_ENOUGH_REPLICAS);

        assertThat(endingOfASend(RetryPolicy.builder(), broker.port())).isEqualTo("NOT_RETRYABLE at 1");
    }

    @Test
    void whereDuplicatesAreHarmlessARecordSurvivesALostAnswerAndANewLeader() {
        broker.replies(Errors.NETWORK_EXCEPTION, Errors.NOT_LEADER_OR_FOLLOWER);

        assertThat(endingOfASend(policy.idempotency(Idempotency.ALWAYS), broker.port()))
                .isEqualTo("SUCCESS at 3");
        assertThat(broker.writes()).isEqualTo(3);
    }

    @Test
    void aRecordIsRetriedIfTheProducerNeverFoundTheTopic() throws IOException {
        settings.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, 20);
        try (Socket refusing = Broker.refusing()) {
            assertThat(endingOfASend(policy.idempotency(Idempotency.NEVER), refusing.getLocalPort()))
                    .isEqualTo("ATTEMPTS_EXHAUSTED at 3");
        }
    }

    @Test
    void aFullBufferHadNoEffectButAnExpiredBatchMayHaveBeenInFlight() {
        Throwable full = new BufferExhaustedException("Failed to allocate 16384 bytes");
        Throwable expired = new TimeoutException("Expiring 1 record(s) for orders-0");

        assertThat(library.ending(RetryPolicy.builder().classifier(KAFKA), () -> CompletableFuture.failedStage(full)))
                .isEqualTo("ATTEMPTS_EXHAUSTED at 3");
        assertThat(library.ending(policy, () -> CompletableFuture.failedStage(expired)))
                .isEqualTo("NOT_IDEMPOTENT at 1");
    }
}

package io.github.retryreactive.services;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

/**
 * Runs batches under {@code bulk()} on real sockets, against servers that cannot take them all at once. The time depends
 * on the machine, so it is printed but not asserted.
 */
@Tag("servers")
class OverloadTest {
    private static final Duration WORK = ofMillis(100);
    private static final Duration TIMEOUT = ofSeconds(1);
    private static final int MAX_WASTED_PER_100_CALLS = 30;

    // The pool is larger than any batch's concurrency, so that it does not hold calls back in the pacer's place.
    private final ConnectionProvider connections = ConnectionProvider.create("batch", 512);
    private final HttpClient http = HttpClient.create(connections);

    /** A cold client answers so slowly that the pacer would learn from the class loader. */
    @BeforeAll
    static void warmUp() {
        try (WorkerPoolServer server = new WorkerPoolServer(8, Duration.ZERO)) {
            Batch batch =
                    Batch.run(HttpClient.newConnection(), RetryPolicy.bulk().build(), server.port(), 16);

            assertThat(batch.errors()).isEmpty();
        }
    }

    @AfterEach
    void disconnect() {
        connections.disposeLater().block(Outcome.PATIENCE);
    }

    @Test
    void aBatchSurvivesAnEndlessQueueWithThePolicysTimeout() {
        runAgainstAnEndlessQueue("attemptTimeout", http, RetryPolicy.bulk().attemptTimeout(TIMEOUT));
    }

    @Test
    void aBatchSurvivesAnEndlessQueueWithTheClientsTimeout() {
        runAgainstAnEndlessQueue("responseTimeout", http.responseTimeout(TIMEOUT), RetryPolicy.bulk());
    }

    private static void runAgainstAnEndlessQueue(String timeout, HttpClient http, RetryPolicy.Builder policy) {
        try (WorkerPoolServer server = new WorkerPoolServer(8, WORK)) {
            // The server needs 3.2 s for 256 requests, so most of the first ones time out.
            Batch batch = Batch.run(http, policy.build(), server.port(), 256);

            reportAndCheck("8 workers, " + timeout, batch, 80, server.requests());
        }
    }

    /** Each of these limits lets 100 requests a second through. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            limit_conn slots 10                  | 503
            limit_req zone=rate                  | 503
            limit_req zone=rate                  | 429
            limit_req zone=rate burst=20 nodelay | 503
            limit_req zone=rate burst=20 nodelay | 429
            """)
    void aBatchSurvivesNginxsLimit(String limit, int status) throws Exception {
        String limits = """
                limit_conn_zone $server_port zone=slots:1m;
                limit_req_zone $server_port zone=rate:1m rate=100r/s;
                limit_req_status %d;
                %s;
                """.formatted(status, limit);
        int open = 64;
        // The upstream has a worker for every open call, so nginx is the only limit.
        try (WorkerPoolServer upstream = new WorkerPoolServer(open, WORK);
                Server nginx = Server.nginx(upstream.port(), limits)) {
            Batch batch = Batch.run(http, RetryPolicy.bulk().build(), nginx.port, open);

            reportAndCheck(limit + ", " + status, batch, 100, nginx.loggedRequests());
        }
    }

    private static void reportAndCheck(String name, Batch batch, int capacityPerSecond, int requestsAtServer) {
        double seconds = batch.time().toMillis() / 1000.0;
        double idealSeconds = (double) Batch.CALLS / capacityPerSecond;
        double wasted = batch.wastedPer100Calls(requestsAtServer);
        System.out.printf(
                Locale.ROOT,
                "%-42s %5.1f s, %.2f times the ideal; %5.1f wasted per 100 calls; %d lost; halfway: %s%n",
                name + ":",
                seconds,
                seconds / idealSeconds,
                wasted,
                batch.errors().size(),
                batch.halfway());

        assertSoftly(softly -> {
            softly.assertThat(batch.errors()).as("lost calls").isEmpty();
            // With nothing wasted, the batch never met the server's limit and the test would prove nothing.
            softly.assertThat(wasted)
                    .as("wasted per 100 calls")
                    .isPositive()
                    .isLessThanOrEqualTo(MAX_WASTED_PER_100_CALLS);
        });
    }
}

package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.cut;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.reset;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;

/** 2,000 orders go to a service that refuses, drops and stalls, before and after it has done the work. */
class NothingHappensTwiceTest extends SocketTest {
    private static final int ORDERS = 2_000;
    private static final int AT_ONCE = 32;

    private final Map<String, Integer> arrivals = new ConcurrentHashMap<>();
    private final Map<String, Integer> executions = new ConcurrentHashMap<>();
    private final Set<String> keysSeen = ConcurrentHashMap.newKeySet();

    /** Each arrival's fate follows from the seed, the order and the arrival's number, whatever the threads do. */
    private Reply orderService() {
        return (request, response) -> {
            String order = request.body();
            int arrival = arrivals.merge(order, 1, Integer::sum);
            int fate = new SplittableRandom(Objects.hash(2026, order, arrival)).nextInt(100);
            if (fate < 15) {
                return (fate < 10 ? status(503) : close()).to(request, response);
            }
            String key = request.header("Idempotency-Key");
            if (key == null || keysSeen.add(key)) {
                executions.merge(order, 1, Integer::sum);
            }
            Reply reply = fate < 16
                    ? silence()
                    : fate < 21 ? reset() : fate < 25 ? cut(200) : fate < 30 ? status(502) : ok(order);
            return reply.to(request, response);
        };
    }

    /** Returns the orders that were reported as placed. A transformer sits above the filter, and must do no harm. */
    private List<String> placeOrders(UnaryOperator<WebClientRetry> options) {
        RetryPolicy policy =
                policy().maxAttempts(6).attemptTimeout(Duration.ofMillis(500)).build();
        WebClient client = clientOn(netty(pool(settings -> settings.maxConnections(AT_ONCE * 2))), jdk())
                .filter(options.apply(WebClientRetry.of(policy)).filter())
                .build();
        return Flux.range(0, ORDERS)
                .flatMap(
                        order -> text(client.post().bodyValue("order " + order))
                                .transform(ReactorRetry.transformer(policy().attemptTimeout(Duration.ofSeconds(10))
                                        .build()))
                                .onErrorComplete(),
                        AT_ONCE)
                .collectList()
                .block();
    }

    private void assertEachSuccessWasExecutedExactlyOnce(List<String> placed) {
        assertThat(Set.copyOf(executions.values())).containsExactly(1);
        assertThat(placed).doesNotHaveDuplicates().allMatch(executions::containsKey);
    }

    @OnBothConnectors
    void withKeysOrdersAreRetriedAndNoneIsExecutedTwice(Transport over) {
        serve(over, orderService());

        List<String> placed = placeOrders(WebClientRetry::idempotencyKeys);

        assertEachSuccessWasExecutedExactlyOnce(placed);
        assertThat(placed).hasSizeGreaterThan(ORDERS * 9 / 10);
        assertThat(server.requests()).hasSizeGreaterThan(ORDERS * 5 / 4);
    }

    @OnBothConnectors
    void withoutKeysNoOrderIsSentTwice(Transport over) {
        serve(over, orderService());

        List<String> placed = placeOrders(retry -> retry);

        assertEachSuccessWasExecutedExactlyOnce(placed);
        assertThat(Set.copyOf(arrivals.values())).containsExactly(1);
        assertThat(placed).hasSizeBetween(ORDERS / 2, ORDERS * 3 / 4);
    }
}

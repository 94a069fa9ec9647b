package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** A request's cost counts against the pacer's {@code maxCost}, and against the tokens that the server reports. */
class CostTest extends LeakTest {
    private Pacer pacer = Pacer.builder().maxCost(100, ofMinutes(1)).build();
    private WebClient client;

    private void serve(Reply... script) {
        serve(Transport.NETTY_HTTP1, script);
        RetryPolicy policy = policy().name("model")
                .pacer(pacer)
                .backoff(Backoff.fixed(Duration.ZERO))
                .build();
        client = filtered(WebClientRetry.of(policy).scheduler(time));
    }

    private Mono<String> costing(long cost) {
        return text(client.get().attributes(WebClientRetry.cost(cost)));
    }

    /** Asserts that the call waits in the line until shortly before the given time, and then succeeds. */
    private void assertHeldFor(Duration wait, Mono<String> call) {
        CompletableFuture<String> held = call.toFuture();
        time.advanceTimeBy(wait.minusSeconds(1));
        assertThat(pacer.status().waiting()).isOne();
        time.advanceTimeBy(ofSeconds(2));
        assertThat(held.join()).isEqualTo("sunny");
    }

    @Test
    void callsStartAtOnceUntilTheirCostsFillTheLimit() {
        serve(ok("sunny"));

        costing(60).block();
        costing(39).block();
        text(client.get()).block(); // A request that names no cost costs 1.
        costing(0).block();

        assertHeldFor(ofMinutes(1), costing(1));
    }

    @Test
    void eachRetryCostsAsMuchAgain() {
        serve(status(503), status(503), ok("sunny"));

        CompletableFuture<String> call = costing(40).toFuture();
        await(() -> pacer.status().waiting() == 1);
        assertThat(server.requests()).hasSize(2);
        await(() -> {
            time.advanceTimeBy(ofSeconds(10));
            return call.isDone();
        });

        assertThat(call.join()).isEqualTo("sunny");
        assertThat(events.get(events.size() - 1).cost()).isEqualTo(120);
    }

    @Test
    void aCostAboveTheLimitFailsWithoutBeingSentOrCharged() {
        serve(ok("sunny"));

        assertThat(failureOf(costing(101)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage(
                        "A call under retry policy 'model' could never start: its cost must be at most 100, which is the pacer's maxCost, but was 101");
        assertThat(server.requests()).isEmpty();
        assertThat(costing(100).block()).isEqualTo("sunny");
    }

    @Test
    void aNegativeCostIsRefusedBeforeThereIsARequest() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> WebClientRetry.cost(-1))
                .withMessage("cost must be zero or more, but was -1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"x-ratelimit-%s-tokens", "anthropic-ratelimit-tokens-%s"})
    void tokenHeadersHoldBackOnlyACallWhoseCostDoesNotFit(String names) {
        pacer = Pacer.adaptive();
        serve(
                ok("sunny") // The bucket gains ten tokens a second.
                        .with(names.replace("%s", "limit"), "600")
                        .with(names.replace("%s", "remaining"), "100")
                        .with(names.replace("%s", "reset"), "50s"));
        costing(500).block();

        assertThat(costing(100).block()).isEqualTo("sunny");
        assertHeldFor(ofSeconds(20), costing(300));
    }

    @Test
    void anEventStreamRefusesACostAndDoesNotReconnect() {
        serve(ok("data: sunny\n\n").with("Content-Type", "text/event-stream"));
        WebClientRetry retry = WebClientRetry.of(
                RetryPolicy.reconnecting().pacer(pacer).listener(events::add).build());

        Throwable error =
                failureOf(retry.serverSentEvents(() -> client.get().attributes(WebClientRetry.cost(5)), String.class));

        assertThat(error)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("serverSentEvents cannot honour a cost", "bodyToFlux");
        assertThat(retries()).isEmpty();
        assertThat(server.requests()).isEmpty();
    }
}

package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Sinks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** An attempt that timed out while it waited for a connection of the pool is not the service's fault. */
class PoolQueueTest extends SocketTest {
    @ParameterizedTest
    @CsvSource({"1, CLOSED", "0, OPEN"})
    void unlessTheServiceAnswersNobody(int answers, CircuitBreakerGate.State state) {
        Sinks.Empty<Void> allStarted = Sinks.empty();
        Reply answer = (request, response) -> allStarted.asMono().thenEmpty(ok("ok").to(request, response));
        serve(Transport.NETTY_HTTP1, answers > 0 ? answer : silence(), silence());
        VirtualTimeScheduler time = VirtualTimeScheduler.create();
        CircuitBreakerGate breaker = Gate.circuitBreaker();
        RetryPolicy policy = policy().maxAttempts(1)
                .attemptTimeout(Duration.ofSeconds(2))
                .gate(breaker)
                .build();
        WebClient client = filtered(WebClientRetry.of(policy).scheduler(time));

        List<CompletableFuture<String>> calls = Stream.generate(
                        () -> text(client.get()).onErrorReturn("timeout").toFuture())
                .limit(60)
                .toList();
        allStarted.tryEmitEmpty().orThrow();
        await(() -> server.requests().size() == answers + 1 && events.size() == answers);
        time.advanceTimeBy(Duration.ofSeconds(2));

        assertThat(calls.stream().map(CompletableFuture::join))
                .filteredOn("timeout"::equals)
                .hasSize(60 - answers);
        assertThat(breaker.state()).isEqualTo(state);
    }
}

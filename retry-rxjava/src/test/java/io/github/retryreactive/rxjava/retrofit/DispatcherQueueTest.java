package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CircuitBreakerGate;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** OkHttp runs five requests for a host at a time. One that timed out in its queue is not the service's fault. */
class DispatcherQueueTest extends Fixture {
    @ParameterizedTest
    @CsvSource({"true, 20, CLOSED", "false, 20, CLOSED", "true, 8, OPEN", "false, 8, OPEN"})
    void onlyThoseThatLeftCountAgainstTheBreaker(boolean tame, int window, CircuitBreakerGate.State state)
            throws InterruptedException {
        tamed = tame;
        TestScheduler clock = new TestScheduler();
        CircuitBreakerGate breaker =
                CircuitBreakerGate.builder().windowSize(window).build();
        policy.maxAttempts(1).attemptTimeout(ofSeconds(2)).gate(breaker);
        Api api = api(retry().scheduler(clock));
        server.script(OK, STALL);
        valueOf(api.get());
        await(() -> http.build().dispatcher().runningCallsCount() == 0);

        List<TestObserver<String>> calls =
                Stream.generate(() -> api.get().test()).limit(60).toList();
        await(() -> server.requests().size() == 6);
        clock.advanceTimeBy(2, SECONDS);

        calls.forEach(call -> call.assertError(TimeoutException.class));
        assertThat(breaker.state()).isEqualTo(state);
    }
}

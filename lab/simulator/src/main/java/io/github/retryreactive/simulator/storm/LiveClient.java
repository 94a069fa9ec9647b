package io.github.retryreactive.simulator.storm;

import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.reactor.circuitbreaker.operator.CircuitBreakerOperator;
import io.github.resilience4j.reactor.retry.RetryOperator;
import io.github.resilience4j.retry.RetryConfig;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.input.PolicyParser;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * A way of retrying a real call.
 *
 * @param perProcess gives one process's operator, with state of its own
 * @param simulated its counterpart on virtual time, if it has one
 */
record LiveClient(
        String name,
        Supplier<UnaryOperator<Mono<String>>> perProcess,
        @Nullable Contender simulated) {
    private static final double RESILIENCE4J_SPREAD = IntervalFunction.DEFAULT_RANDOMIZATION_FACTOR;

    /** This library's transformer, a layer at a time. */
    static LiveClient of(Contender contender) {
        return new LiveClient(
                contender.name(),
                () -> {
                    List<RetryPolicy> layers = Stream.generate(
                                    () -> contender.recipe().get().build())
                            .limit(contender.layers())
                            .toList();
                    return call -> {
                        Mono<String> retried = call;
                        for (RetryPolicy layer : layers) {
                            retried = retried.transform(ReactorRetry.transformer(layer));
                        }
                        return retried;
                    };
                },
                contender);
    }

    /** All with the parser's attempts, base and cap, and a multiplier of 2. */
    static List<LiveClient> reference(PolicyParser parser) {
        int attempts = Integer.parseInt(parser.attempts());
        Retry reactor = Retry.backoff(attempts - 1L, parser.base()).maxBackoff(parser.cap());
        RetryConfig resilience4j = RetryConfig.custom()
                .maxAttempts(attempts)
                .intervalFunction(IntervalFunction.ofExponentialRandomBackoff(
                        parser.base(), 2, RESILIENCE4J_SPREAD, parser.cap()))
                .ignoreExceptions(CallNotPermittedException.class)
                .build();
        Contender likeResilience4j = parser.parse(
                "Resilience4j Retry",
                "backoff=proportional:%s:%s:%s".formatted(parser.base(), parser.cap(), RESILIENCE4J_SPREAD));
        return List.of(
                new LiveClient("No retries", UnaryOperator::identity, parser.parse("No retries", "attempts=1")),
                new LiveClient(
                        "Retry.backoff",
                        () -> call -> call.retryWhen(reactor),
                        parser.parse("Retry.backoff", "backoff=reactor")),
                new LiveClient(likeResilience4j.name(), () -> retrying(resilience4j), likeResilience4j),
                new LiveClient("Resilience4j Retry, CircuitBreaker", () -> retryingBehindBreaker(resilience4j), null),
                of(parser.parse("10% budget", "budget=ratio")),
                of(parser.parse("10% budget, breaker", "budget=ratio gate=breaker")),
                of(parser.parse("10% budget, throttle", "budget=ratio gate=throttle")),
                of(parser.parse("10% budget, pacer", "budget=ratio pacer=adaptive max-elapsed=3s")));
    }

    private static UnaryOperator<Mono<String>> retrying(RetryConfig config) {
        RetryOperator<String> retry = RetryOperator.of(io.github.resilience4j.retry.Retry.of("storm", config));
        return call -> call.transformDeferred(retry);
    }

    private static UnaryOperator<Mono<String>> retryingBehindBreaker(RetryConfig config) {
        CircuitBreakerOperator<String> breaker = CircuitBreakerOperator.of(CircuitBreaker.ofDefaults("storm"));
        UnaryOperator<Mono<String>> retry = retrying(config);
        return call -> retry.apply(call.transformDeferred(breaker));
    }
}

package io.github.retryreactive.benchmarks;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.util.concurrent.atomic.LongAdder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** A Mono as applications have it: the source reads its Context, as WebClient does, and outcomes are counted. */
public class MonoInAnApplication {
    private static final Mono<Integer> SOURCE =
            Mono.deferContextual(context -> Mono.just(context.hasKey("tenant") ? 2 : 1));

    private static final LongAdder SUCCESSES = new LongAdder();
    private static final LongAdder RETRIES = new LongAdder();
    private static final LongAdder FAILURES = new LongAdder();

    private static final RetryPolicy COUNTING = RetryPolicy.interactive()
            .listener(event -> {
                switch (event.type()) {
                    case SUCCESS -> SUCCESSES.increment();
                    case RETRY -> RETRIES.increment();
                    default -> FAILURES.increment();
                }
            })
            .build();

    private static final Retry COUNTING_BACKOFF = Contenders.BACKOFF.doBeforeRetry(signal -> RETRIES.increment());

    @Benchmark
    public void transformer(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(COUNTING)), blackhole);
    }

    @Benchmark
    public void peerRetryBackoff(Blackhole blackhole) {
        Sink.drain(
                SOURCE.retryWhen(COUNTING_BACKOFF)
                        .doOnSuccess(value -> SUCCESSES.increment())
                        .doOnError(error -> FAILURES.increment()),
                blackhole);
    }
}

package io.github.retryreactive.benchmarks;

import io.github.resilience4j.reactor.retry.RetryOperator;
import io.github.retryreactive.reactor.ReactorRetry;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Flux;

/**
 * A stream of 1,000 items that does not fail. Nearly all the bytes that it allocates are its boxed items.
 */
public class FluxOfThousand {
    private static final Flux<Integer> SOURCE = Flux.range(0, 1_000);

    @Benchmark
    public void bare(Blackhole blackhole) {
        Sink.drain(SOURCE, blackhole);
    }

    @Benchmark
    public void transformer(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(Contenders.POLICY)), blackhole);
    }

    @Benchmark
    public void peerRetryBackoff(Blackhole blackhole) {
        Sink.drain(SOURCE.retryWhen(Contenders.BACKOFF), blackhole);
    }

    @Benchmark
    public void peerResilience4j(Blackhole blackhole) {
        Sink.drain(SOURCE.transformDeferred(RetryOperator.of(Contenders.RESILIENCE4J)), blackhole);
    }
}

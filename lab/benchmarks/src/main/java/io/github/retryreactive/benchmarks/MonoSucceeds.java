package io.github.retryreactive.benchmarks;

import io.github.resilience4j.reactor.retry.RetryOperator;
import io.github.retryreactive.reactor.ReactorRetry;
import io.smallrye.mutiny.Uni;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * A single value that comes at the first attempt.
 *
 * <p>The transformer spends most of its time reading the clock once, for the budget and the time limit, and making four
 * objects: the loop, the call, the attempt and its record. {@code spec} pays for {@code retryWhen}'s own machinery even
 * when nothing fails.
 */
public class MonoSucceeds {
    private static final Mono<Integer> SOURCE = Mono.just(1);
    private static final Retry SPEC = ReactorRetry.spec(Contenders.POLICY);
    private static final Uni<Integer> UNI = Uni.createFrom().item(1);

    @Benchmark
    public void bare(Blackhole blackhole) {
        Sink.drain(SOURCE, blackhole);
    }

    @Benchmark
    public void transformer(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(Contenders.POLICY)), blackhole);
    }

    @Benchmark
    public void spec(Blackhole blackhole) {
        Sink.drain(SOURCE.retryWhen(SPEC), blackhole);
    }

    @Benchmark
    public void peerRetryBackoff(Blackhole blackhole) {
        Sink.drain(SOURCE.retryWhen(Contenders.BACKOFF), blackhole);
    }

    @Benchmark
    public void peerResilience4j(Blackhole blackhole) {
        Sink.drain(SOURCE.transformDeferred(RetryOperator.of(Contenders.RESILIENCE4J)), blackhole);
    }

    @Benchmark
    public void peerMutiny(Blackhole blackhole) {
        Sink.drain(
                UNI.onFailure()
                        .retry()
                        .withBackOff(Contenders.BASE, Contenders.CAP)
                        .atMost(2),
                blackhole);
    }
}

package io.github.retryreactive.benchmarks;

import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.retry.Retry;

/** Two failures and then a value, with the waits skipped. Resilience4j is absent: it takes no scheduler. */
@State(Scope.Thread)
public class FailsTwice {
    private static final Scheduler INLINE = new InlineScheduler();
    private static final Retry BACKOFF = Contenders.BACKOFF.scheduler(INLINE);
    private static final Mono<Integer> FAILS = Mono.error(Contenders.FAILURE);
    private static final Mono<Integer> SUCCEEDS = Mono.just(1);

    /** The preset's kind of budget, with a ratio that pays for two retries of every call. */
    private static final RetryPolicy POLICY = RetryPolicy.interactive()
            .budget(RetryBudget.window(3, 1, Duration.ofSeconds(10)))
            .build();

    private long attempts;
    private final Mono<Integer> source = Mono.defer(() -> ++attempts % 3 == 0 ? SUCCEEDS : FAILS);

    /** No backoff, no rules: the least that resubscribing costs. */
    @Benchmark
    public void bare(Blackhole blackhole) {
        Sink.drain(source.retry(3), blackhole);
    }

    @Benchmark
    public void transformer(Blackhole blackhole) {
        Sink.drain(source.transform(ReactorRetry.transformer(POLICY, INLINE)), blackhole);
    }

    @Benchmark
    public void peerRetryBackoff(Blackhole blackhole) {
        Sink.drain(source.retryWhen(BACKOFF), blackhole);
    }
}

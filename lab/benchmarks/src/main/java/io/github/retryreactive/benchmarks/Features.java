package io.github.retryreactive.benchmarks;

import io.github.retryreactive.Gate;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.reactor.ReactorRetry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Mono;

/**
 * What each optional feature adds to a Mono that succeeds. A listener costs a second reading of the clock, and a
 * timeout sets and cancels a timer on the scheduler.
 */
public class Features {
    private static final Mono<Integer> SOURCE = Mono.just(1);
    private static final LongAdder EVENTS = new LongAdder();
    private static final RetryPolicy TIMEOUTS = RetryPolicy.interactive()
            .attemptTimeout(Duration.ofSeconds(5))
            .totalTimeout(Duration.ofSeconds(10))
            .build();
    private static final RetryPolicy LISTENER = RetryPolicy.interactive()
            .listener(event -> EVENTS.add(event.attempt()))
            .build();
    private static final RetryPolicy BREAKER =
            RetryPolicy.interactive().gate(Gate.circuitBreaker()).build();
    private static final RetryPolicy THROTTLE =
            RetryPolicy.interactive().gate(Gate.adaptiveThrottle()).build();

    private static final RetryPolicy PACER =
            RetryPolicy.interactive().pacer(Pacer.adaptive()).build();

    private static final RetryPolicy LIMITED = RetryPolicy.interactive()
            .pacer(Pacer.builder().maxConcurrency(64).build())
            .build();

    private static final Targets<Integer> THREE = Targets.spread(List.of(1, 2, 3));
    private static final List<Integer> MANY =
            List.copyOf(IntStream.range(0, 300).boxed().toList());
    private static final Targets<Integer> THREE_HUNDRED = Targets.spread(() -> MANY);

    @Benchmark
    public void threeTargets(Blackhole blackhole) {
        Sink.drain(ReactorRetry.of(Contenders.POLICY).across(THREE, target -> SOURCE), blackhole);
    }

    @Benchmark
    public void threeHundredTargets(Blackhole blackhole) {
        Sink.drain(ReactorRetry.of(Contenders.POLICY).across(THREE_HUNDRED, target -> SOURCE), blackhole);
    }

    @Benchmark
    public void pacer(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(PACER)), blackhole);
    }

    /** A pacer that has a limit takes its lock for each attempt. */
    @Benchmark
    public void pacerWithLimit(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(LIMITED)), blackhole);
    }

    @Benchmark
    public void timeouts(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(TIMEOUTS)), blackhole);
    }

    @Benchmark
    public void listener(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(LISTENER)), blackhole);
    }

    @Benchmark
    public void breaker(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(BREAKER)), blackhole);
    }

    @Benchmark
    public void throttle(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(THROTTLE)), blackhole);
    }

    @Benchmark
    public void budget(Blackhole blackhole) {
        Sink.drain(SOURCE.transform(ReactorRetry.transformer(Contenders.POLICY)), blackhole);
    }

    /** What a timeout costs with Reactor's own operators. */
    @Benchmark
    public void stockTimeout(Blackhole blackhole) {
        Sink.drain(SOURCE.timeout(Duration.ofSeconds(5)).retryWhen(Contenders.BACKOFF), blackhole);
    }
}

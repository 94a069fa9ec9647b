package io.github.retryreactive.benchmarks;

import io.github.resilience4j.rxjava3.retry.transformer.RetryTransformer;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Single;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.infra.Blackhole;

/**
 * RxJava's single value, at the first attempt. RxJava has no Context, so the transformer also pays for putting the
 * attempt's record on the thread.
 */
public class SingleSucceeds {
    private static final Single<Integer> SOURCE = Single.just(1);

    @Benchmark
    public void bare(Blackhole blackhole) {
        Sink.drain(SOURCE, blackhole);
    }

    /** What any policy with a deadline must pay, whatever its operator. */
    @Benchmark
    public void bareWithClock(Blackhole blackhole) {
        blackhole.consume(System.nanoTime());
        Sink.drain(SOURCE, blackhole);
    }

    @Benchmark
    public void transformer(Blackhole blackhole) {
        Sink.drain(SOURCE.compose(RxRetry.transformer(Contenders.POLICY)), blackhole);
    }

    @Benchmark
    public void peerRetryWhen(Blackhole blackhole) {
        Sink.drain(
                SOURCE.retryWhen(failures -> failures.flatMap(failure -> Flowable.timer(200, TimeUnit.MILLISECONDS))),
                blackhole);
    }

    @Benchmark
    public void peerResilience4j(Blackhole blackhole) {
        Sink.drain(SOURCE.compose(RetryTransformer.of(Contenders.RESILIENCE4J)), blackhole);
    }
}

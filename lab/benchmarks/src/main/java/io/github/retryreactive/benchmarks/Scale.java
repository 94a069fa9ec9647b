package io.github.retryreactive.benchmarks;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.publisher.Mono;

/** Has many calls wait at once on the real default schedulers, and fails unless all of them then succeed. */
public final class Scale {
    private static final Duration WAIT = Duration.ofSeconds(10);

    private Scale() {}

    private enum Host {
        REACTOR,
        RXJAVA
    }

    public static void main(String[] args) throws InterruptedException {
        for (Host host : Host.values()) {
            // Starts the host's own threads and warms the compiler, so that neither is counted below.
            run(host, 20_000, Duration.ofSeconds(2));
        }
        System.out.printf("Heap limit %d MiB%n", Runtime.getRuntime().maxMemory() >> 20);
        System.out.printf(
                "%-8s %10s %10s %10s %12s %14s%n", "", "calls", "heap MiB", "start ms", "finish ms", "threads added");
        for (Host host : Host.values()) {
            for (int calls : new int[] {100_000, 1_000_000}) {
                System.out.println(run(host, calls, WAIT));
            }
        }
    }

    private static String run(Host host, int calls, Duration wait) throws InterruptedException {
        RetryPolicy policy = Waiting.policy(wait);
        CountDownLatch unfinished = new CountDownLatch(calls);
        long threadsBefore = ManagementFactory.getThreadMXBean().getTotalStartedThreadCount();
        long start = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            call(host, policy, unfinished);
        }
        long started = System.nanoTime();
        if (unfinished.getCount() != calls) {
            throw new IllegalStateException("Some calls finished before the last one began to wait");
        }
        long heap = Waiting.liveHeap();
        if (!unfinished.await(2, TimeUnit.MINUTES)) {
            throw new IllegalStateException(unfinished.getCount() + " calls never succeeded");
        }
        return String.format(
                Locale.ROOT,
                "%-8s %,10d %,10d %,10d %,12d %14d",
                host,
                calls,
                heap >> 20,
                TimeUnit.NANOSECONDS.toMillis(started - start),
                TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start - wait.toNanos()),
                ManagementFactory.getThreadMXBean().getTotalStartedThreadCount() - threadsBefore);
    }

    @SuppressWarnings("CheckReturnValue") // Nothing is cancelled.
    private static void call(Host host, RetryPolicy policy, CountDownLatch unfinished) {
        AtomicBoolean failed = new AtomicBoolean();
        Callable<Integer> failsOnce = () -> {
            if (failed.compareAndSet(false, true)) {
                throw Contenders.FAILURE;
            }
            return 1;
        };
        if (host == Host.REACTOR) {
            Mono.fromCallable(failsOnce)
                    .transform(ReactorRetry.transformer(policy))
                    .subscribe(value -> unfinished.countDown());
        } else {
            Single.fromCallable(failsOnce)
                    .compose(RxRetry.transformer(policy))
                    .subscribe(value -> unfinished.countDown());
        }
    }
}

package io.github.retryreactive.benchmarks;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/**
 * Has many calls wait at once, to retry or in a pacer's line, and fails unless all of them then succeed.
 *
 * <p>The calls use the default schedulers. The time to finish runs until the last success, and does not count the
 * backoff. Behind one slot, each call is handed to a scheduler's thread only when the one before it has ended.
 */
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
            runInLine(host, 20_000, 1);
        }
        System.out.printf("Heap limit %d MiB%n", Runtime.getRuntime().maxMemory() >> 20);
        System.out.printf(
                "%-8s %10s %10s %10s %12s %14s%n", "", "calls", "heap MiB", "start ms", "finish ms", "threads added");
        for (Host host : Host.values()) {
            for (int calls : new int[] {100_000, 1_000_000}) {
                System.out.println(run(host, calls, WAIT));
            }
        }
        System.out.println("In a pacer's line, behind one slot:");
        for (Host host : Host.values()) {
            for (int calls : new int[] {100_000, 1_000_000}) {
                System.out.println(runInLine(host, calls, 1));
            }
        }
        for (int policies : new int[] {1, 1_000, 100_000}) {
            System.out.printf(Locale.ROOT, "The same, with %,d policies that take turns:%n", policies);
            System.out.println(runInLine(Host.REACTOR, 300_000, policies));
        }
    }

    private static String run(Host host, int calls, Duration wait) throws InterruptedException {
        RetryPolicy policy = Waiting.policy(wait);
        CountDownLatch unfinished = new CountDownLatch(calls);
        long threadsBefore = ManagementFactory.getThreadMXBean().getTotalStartedThreadCount();
        long start = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            call(host, policy, failingOnce(), unfinished);
        }
        long started = System.nanoTime();
        long heap = heapWhileAllWait(calls, unfinished);
        awaitAll(unfinished);
        return row(host, calls, heap, started - start, System.nanoTime() - start - wait.toNanos(), threadsBefore);
    }

    private static String runInLine(Host host, int calls, int names) throws InterruptedException {
        RetryPolicy.Builder paced =
                RetryPolicy.bulk().pacer(Pacer.builder().maxConcurrency(1).build());
        List<RetryPolicy> policies = IntStream.range(0, names)
                .mapToObj(i -> paced.name("tenant " + i).build())
                .toList();
        Disposable inTheSlot = Mono.never()
                .transform(ReactorRetry.transformer(policies.get(0)))
                .subscribe();
        CountDownLatch unfinished = new CountDownLatch(calls);
        long threadsBefore = ManagementFactory.getThreadMXBean().getTotalStartedThreadCount();
        long start = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            call(host, policies.get(i % names), () -> 1, unfinished);
        }
        long started = System.nanoTime();
        long heap = heapWhileAllWait(calls, unfinished);
        long opened = System.nanoTime();
        inTheSlot.dispose();
        awaitAll(unfinished);
        return row(host, calls, heap, started - start, System.nanoTime() - opened, threadsBefore);
    }

    private static long heapWhileAllWait(int calls, CountDownLatch unfinished) {
        if (unfinished.getCount() != calls) {
            throw new IllegalStateException("Some calls finished before the last one began to wait");
        }
        return Waiting.liveHeap();
    }

    private static void awaitAll(CountDownLatch unfinished) throws InterruptedException {
        if (!unfinished.await(2, TimeUnit.MINUTES)) {
            throw new IllegalStateException(unfinished.getCount() + " calls never succeeded");
        }
    }

    private static String row(Host host, int calls, long heap, long toStart, long toFinish, long threadsBefore) {
        return String.format(
                Locale.ROOT,
                "%-8s %,10d %,10d %,10d %,12d %14d",
                host,
                calls,
                heap >> 20,
                TimeUnit.NANOSECONDS.toMillis(toStart),
                TimeUnit.NANOSECONDS.toMillis(toFinish),
                ManagementFactory.getThreadMXBean().getTotalStartedThreadCount() - threadsBefore);
    }

    private static Callable<Integer> failingOnce() {
        AtomicBoolean failed = new AtomicBoolean();
        return () -> {
            if (failed.compareAndSet(false, true)) {
                throw Contenders.FAILURE;
            }
            return 1;
        };
    }

    @SuppressWarnings("CheckReturnValue") // Nothing is cancelled.
    private static void call(Host host, RetryPolicy policy, Callable<Integer> source, CountDownLatch unfinished) {
        if (host == Host.REACTOR) {
            Mono.fromCallable(source)
                    .transform(ReactorRetry.transformer(policy))
                    .subscribe(value -> unfinished.countDown());
        } else {
            Single.fromCallable(source).compose(RxRetry.transformer(policy)).subscribe(value -> unfinished.countDown());
        }
    }
}

package io.github.retryreactive.benchmarks;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import java.lang.management.ManagementFactory;
import java.time.Duration;

/** What the measurements of waiting calls share. */
final class Waiting {
    private Waiting() {}

    /** The {@code interactive()} preset, stretched so that every call waits this long rather than gives up. */
    static RetryPolicy policy(Duration wait) {
        return RetryPolicy.interactive()
                .backoff(Backoff.proportionalJitter(wait, wait, 0.01))
                .maxElapsed(wait.multipliedBy(10))
                .budget(RetryBudget.window(2, 1, Duration.ofSeconds(10)))
                .build();
    }

    static long liveHeap() {
        System.gc();
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}

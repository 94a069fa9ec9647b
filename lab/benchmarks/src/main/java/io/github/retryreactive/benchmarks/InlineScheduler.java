package io.github.retryreactive.benchmarks;

import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Runs every task at once, so that a benchmark measures the deciding and not the waiting. */
final class InlineScheduler implements Scheduler {
    private static final Disposable DONE = Disposables.disposed();

    @Override
    public Disposable schedule(Runnable task) {
        task.run();
        return DONE;
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
        return schedule(task);
    }

    @Override
    public Worker createWorker() {
        return Schedulers.immediate().createWorker();
    }
}

package io.github.retryreactive.simulator.hedge;

import io.github.retryreactive.simulator.engine.EventQueue;
import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;

/** Gives Reactor the simulator's virtual time. */
record QueueScheduler(EventQueue events) implements Scheduler {
    @Override
    public Disposable schedule(Runnable task) {
        return schedule(task, 0, TimeUnit.NANOSECONDS);
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
        Disposable handle = Disposables.single();
        events.after(unit.toNanos(delay), () -> {
            if (!handle.isDisposed()) {
                task.run();
            }
        });
        return handle;
    }

    @Override
    public long now(TimeUnit unit) {
        return unit.convert(events.now(), TimeUnit.NANOSECONDS);
    }

    @Override
    public Worker createWorker() {
        throw new UnsupportedOperationException("The model needs only timers");
    }
}

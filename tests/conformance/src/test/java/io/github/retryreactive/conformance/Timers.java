package io.github.retryreactive.conformance;

import io.reactivex.rxjava3.disposables.Disposable;
import java.util.concurrent.TimeUnit;
import reactor.test.scheduler.VirtualTimeScheduler;

/** A scheduler of a test's own making, for either library. */
@FunctionalInterface
interface Timers {
    /** Runs each task at once, on the caller's stack, whatever its delay. */
    Timers INLINE = (task, nanos) -> {
        task.run();
        return () -> {};
    };

    /** Accepts every task and runs none, as a busy thread or an abandoned virtual clock does. */
    Timers STUCK = (task, nanos) -> () -> {};

    static Timers stuckAt(Rig rig) {
        return on(rig, STUCK);
    }

    /** The same timers, telling the rig's time. */
    static Timers on(Rig rig, Timers timers) {
        return new Timers() {
            @Override
            public Runnable schedule(Runnable task, long nanos) {
                return timers.schedule(task, nanos);
            }

            @Override
            public reactor.core.scheduler.Scheduler forReactor() {
                return new VirtualTimeScheduler(false) {
                    @Override
                    public reactor.core.Disposable schedule(Runnable task) {
                        return timers.schedule(task, 0)::run;
                    }

                    @Override
                    public reactor.core.Disposable schedule(Runnable task, long delay, TimeUnit unit) {
                        return timers.schedule(task, unit.toNanos(delay))::run;
                    }

                    @Override
                    public long now(TimeUnit unit) {
                        return unit.convert(rig.now(), TimeUnit.MILLISECONDS);
                    }
                };
            }
        };
    }

    /** Returns how to cancel the task. */
    Runnable schedule(Runnable task, long nanos);

    default reactor.core.scheduler.Scheduler forReactor() {
        return new reactor.core.scheduler.Scheduler() {
            @Override
            public reactor.core.Disposable schedule(Runnable task) {
                return schedule(task, 0, TimeUnit.NANOSECONDS);
            }

            @Override
            public reactor.core.Disposable schedule(Runnable task, long delay, TimeUnit unit) {
                return Timers.this.schedule(task, unit.toNanos(delay))::run;
            }

            @Override
            public reactor.core.scheduler.Scheduler.Worker createWorker() {
                throw new UnsupportedOperationException("A retry needs no worker");
            }
        };
    }

    default io.reactivex.rxjava3.core.Scheduler forRxJava() {
        return new io.reactivex.rxjava3.core.Scheduler() {
            @Override
            public Disposable scheduleDirect(Runnable task, long delay, TimeUnit unit) {
                return Disposable.fromRunnable(schedule(task, unit.toNanos(delay)));
            }

            @Override
            public io.reactivex.rxjava3.core.Scheduler.Worker createWorker() {
                throw new UnsupportedOperationException("A retry needs no worker");
            }
        };
    }
}

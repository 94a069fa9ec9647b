package io.github.retryreactive.rxjava;

import io.github.retryreactive.KeyedSchedule;
import io.github.retryreactive.internal.Ticker;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.functions.Supplier;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * A periodic source that does not make a herd: unlike {@link Flowable#interval(long, TimeUnit)}, it ticks at its key's
 * slot on the wall clock, whenever it was subscribed.
 *
 * <p>Each item is the instant of its slot. A slot that comes while the subscriber is busy or has no demand is skipped,
 * so {@code flatMapCompletable(slot -> job(), false, 1)} never overlaps runs, queues them or overflows. Avoid {@code
 * concatMap}, which prefetches and so queues slots behind a slow run. {@link KeyedSchedule} says what happens when the
 * clock changes.
 */
public final class RxTicks {
    /** RxJava's switch that turns the clock of its real schedulers into one with no fixed origin. */
    private static final String USE_NANO_TIME = "rx3.scheduler.use-nanotime";

    private RxTicks() {}

    /** Returns endless ticks on {@link Schedulers#computation()}, which is looked up at subscription. */
    public static Flowable<Instant> of(KeyedSchedule schedule) {
        return ticks(schedule, Schedulers::computation);
    }

    /** Returns endless ticks that wait on a scheduler and follow its clock. */
    public static Flowable<Instant> of(KeyedSchedule schedule, Scheduler scheduler) {
        Objects.requireNonNull(scheduler, "scheduler must not be null");
        return ticks(schedule, () -> scheduler);
    }

    private static Flowable<Instant> ticks(KeyedSchedule schedule, Supplier<Scheduler> schedulers) {
        Objects.requireNonNull(schedule, "schedule must not be null");
        return Flowable.defer(() -> {
            Scheduler scheduler = schedulers.get();
            Ticker ticker = new Ticker(schedule, wallClockOf(scheduler));
            return Single.defer(() -> Single.timer(ticker.millisToWait(), TimeUnit.MILLISECONDS, scheduler))
                    .mapOptional(woken -> ticker.tick())
                    .repeat()
                    .onBackpressureDrop();
        });
    }

    private static LongSupplier wallClockOf(Scheduler scheduler) {
        return Boolean.getBoolean(USE_NANO_TIME) && !(scheduler instanceof TestScheduler)
                ? System::currentTimeMillis
                : () -> scheduler.now(TimeUnit.MILLISECONDS);
    }
}

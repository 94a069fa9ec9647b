package io.github.retryreactive.reactor;

import io.github.retryreactive.KeyedSchedule;
import io.github.retryreactive.internal.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * A periodic source that does not make a herd: unlike {@link Flux#interval}, it ticks at its key's slot on the wall
 * clock, whenever it was subscribed.
 *
 * <p>Each item is the instant of its slot. A slot that comes while the subscriber is busy or has no demand is skipped,
 * so {@code concatMap(slot -> job())} never overlaps runs, queues them or overflows. {@link KeyedSchedule} says what
 * happens when the clock changes.
 */
public final class ReactorTicks {
    private ReactorTicks() {}

    /** Returns endless ticks on {@link Schedulers#parallel()}, which is looked up at subscription. */
    public static Flux<Instant> of(KeyedSchedule schedule) {
        return ticks(schedule, Schedulers::parallel);
    }

    /** Returns endless ticks that wait on a scheduler and follow its clock. */
    public static Flux<Instant> of(KeyedSchedule schedule, Scheduler scheduler) {
        Objects.requireNonNull(scheduler, "scheduler must not be null");
        return ticks(schedule, () -> scheduler);
    }

    private static Flux<Instant> ticks(KeyedSchedule schedule, Supplier<Scheduler> schedulers) {
        Objects.requireNonNull(schedule, "schedule must not be null");
        return Flux.defer(() -> {
            Scheduler scheduler = schedulers.get();
            Ticker ticker = new Ticker(schedule, () -> scheduler.now(TimeUnit.MILLISECONDS));
            return Mono.defer(() -> Mono.delay(Duration.ofMillis(ticker.millisToWait()), scheduler))
                    .<Instant>handle((woken, sink) -> ticker.tick().ifPresent(sink::next))
                    .repeat()
                    .onBackpressureDrop();
        });
    }
}

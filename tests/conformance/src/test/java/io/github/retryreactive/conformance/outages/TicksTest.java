package io.github.retryreactive.conformance.outages;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.KeyedSchedule;
import io.github.retryreactive.reactor.ReactorTicks;
import io.github.retryreactive.rxjava.RxTicks;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.subscribers.TestSubscriber;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Host.Library.class)
class TicksTest {
    private static final KeyedSchedule HOURLY = KeyedSchedule.every(ofHours(1), "host-1");

    private final Host.Library library;
    private final Host host;
    private final Flowable<Instant> ticks;

    TicksTest(Host.Library library) {
        this.library = library;
        host = library.newHost();
        ticks = Flowable.fromPublisher(host.ticks(HOURLY));
    }

    private static Instant slot(long hour) {
        return Instant.EPOCH.plus(ofHours(hour)).plus(HOURLY.offset());
    }

    @Test
    void ticksExactlyOnItsSlotForAWeek() {
        List<Instant> seenAt = new ArrayList<>();
        TestSubscriber<Instant> subscriber = ticks.doOnNext(tick -> seenAt.add(Instant.ofEpochMilli(host.millis())))
                .test();

        host.advance(ofDays(7));

        assertThat(seenAt)
                .isEqualTo(LongStream.range(0, 7 * 24).mapToObj(TicksTest::slot).toList());
        subscriber.assertValueSequence(seenAt).assertNotComplete();
    }

    @Test
    void aRestartKeepsTheSlotAndDoesNotRepeatIt() {
        TestSubscriber<Instant> before = ticks.test();
        host.advance(HOURLY.offset());
        before.cancel();

        TestSubscriber<Instant> atOnce = ticks.test();
        host.advance(ofMinutes(77));
        TestSubscriber<Instant> later = ticks.test();
        host.advance(ofMinutes(50));

        before.assertValuesOnly(slot(0));
        atOnce.assertValuesOnly(slot(1), slot(2));
        later.assertValuesOnly(slot(2));
    }

    @Test
    void slotsWithoutDemandAreSkippedRatherThanQueuedOrFatal() {
        TestSubscriber<Instant> subscriber = ticks.test(0);
        host.advance(ofHours(500));

        subscriber.request(1);
        subscriber.assertEmpty();
        host.advance(ofHours(3));
        subscriber.request(1);
        host.advance(ofHours(1));

        subscriber.assertValuesOnly(slot(500), slot(503));
    }

    @Test
    void onTheDefaultSchedulerItTicksOnTheWallClock() {
        KeyedSchedule often = KeyedSchedule.every(ofMillis(10), "host-1");
        Instant start = Instant.now();

        List<Instant> seen = Flowable.fromPublisher(
                        library == Host.Library.REACTOR ? ReactorTicks.of(often) : RxTicks.of(often))
                .take(5)
                .timeout(1, TimeUnit.MINUTES)
                .toList()
                .blockingGet();

        assertThat(seen).isSorted().doesNotHaveDuplicates().allSatisfy(tick -> {
            assertThat(tick).isBetween(start, Instant.now());
            assertThat(tick.toEpochMilli() % 10).isEqualTo(often.offset().toMillis());
        });
    }
}

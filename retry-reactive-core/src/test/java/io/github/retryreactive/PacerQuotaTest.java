package io.github.retryreactive;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.pacer.Nesting;
import io.github.retryreactive.internal.pacer.Turn;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A lone client with 64 open calls, against a server whose rate-limit headers are true. Its answers overtake each other. */
class PacerQuotaTest {
    private static final long MILLI = 1_000_000;
    private static final long SECOND = 1_000 * MILLI;
    private static final int WINDOWS = 20;

    private record Event(long at, Runnable action) {}

    private final PriorityQueue<Event> events = new PriorityQueue<>(Comparator.comparingLong(Event::at));
    private final Random random = new Random(1);
    private final Pacer pacer = Pacer.adaptive();
    private final Deque<Long> expiries = new ArrayDeque<>();
    private long now;
    private long lastAnswerAt;
    private int unsent;
    private int answered;

    @ParameterizedTest
    @CsvSource({
        "100, 1, 50, false",
        "600, 60, 2000, false",
        "70, 10, 5, false",
        "600, 60, 2000, true",
        "100, 5, 50, true"
    })
    void noRequestExceedsTheLimitAndMostOfItIsUsed(int limit, int seconds, int latency, boolean sliding) {
        Server server = new Server(limit, seconds * SECOND, latency * MILLI, sliding);
        unsent = WINDOWS * limit;
        for (int i = 0; i < 64; i++) {
            callNext(server);
        }
        while (!events.isEmpty()) {
            Event event = events.remove();
            now = event.at;
            event.action.run();
        }

        assertThat(answered).isEqualTo(WINDOWS * limit);
        assertThat((double) lastAnswerAt / (WINDOWS * server.window)).isLessThan(1.3);
    }

    private record Server(int limit, long window, long latency, boolean sliding) {}

    private void after(long delay, Runnable action) {
        events.add(new Event(now + delay, action));
    }

    private void callNext(Server server) {
        if (unsent-- > 0) {
            new Caller(server).poll();
        }
    }

    private final class Caller {
        private final Server server;
        private final Turn turn = pacer.line.join(
                new Moment(now), 1, 1, Nanos.UNLIMITED, () -> after(0, this::poll), null, Nesting.LATER);
        private boolean sent;

        Caller(Server server) {
            this.server = server;
        }

        void poll() {
            long wait = sent ? Turn.UNTIL_WOKEN : turn.poll(new Moment(now));
            if (wait == Turn.GO) {
                sent = true;
                after(2 * MILLI + random.nextLong(2 * MILLI), this::arrive);
            } else if (wait != Turn.UNTIL_WOKEN) {
                assertThat(wait).isPositive();
                after(wait, this::poll);
            }
        }

        private void arrive() {
            expiries.removeIf(expiry -> expiry <= now);
            expiries.add((server.sliding ? now : now - now % server.window) + server.window);
            int remaining = server.limit - expiries.size();
            assertThat(remaining).as("the quota left at %d ms", now / MILLI).isNotNegative();
            long resetSeconds = (expiries.getFirst() - now + SECOND - 1) / SECOND;
            after((long) (server.latency * Math.exp(0.3 * random.nextGaussian())), () -> {
                Moment moment = new Moment(now);
                turn.onQuota(moment, remaining, resetSeconds * SECOND);
                turn.onSuccess(moment);
                turn.release(moment);
                answered++;
                lastAnswerAt = now;
                callNext(server);
            });
        }
    }
}

package io.github.retryreactive;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.http.RateLimit;
import io.github.retryreactive.internal.pacer.Turn;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.Random;
import org.junit.jupiter.api.Test;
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
    private long longestGap;
    private long bucketFullAt;
    private int unsent;
    private int answered;

    @ParameterizedTest
    @CsvSource({
        "100, 1, 50, FIXED",
        "600, 60, 2000, FIXED",
        "70, 10, 5, FIXED",
        "600, 60, 2000, SLIDING",
        "100, 5, 50, SLIDING",
        "600, 60, 2000, BUCKET",
        "70, 60, 50, BUCKET"
    })
    void noRequestExceedsTheLimitAndMostOfItIsUsed(int limit, int seconds, int latency, Limiter limiter) {
        Server server = new Server(limit, seconds * SECOND, latency * MILLI, limiter);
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

    @Test
    void anEmptyBucketStopsTheLineOnlyUntilItHoldsOneRequest() {
        noRequestExceedsTheLimitAndMostOfItIsUsed(70, 60, 50, Limiter.BUCKET);

        assertThat(longestGap).isLessThan(2 * SECOND);
    }

    enum Limiter {
        FIXED,
        SLIDING,
        BUCKET
    }

    private record Server(int limit, long window, long latency, Limiter limiter) {}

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
        private final Turn turn = Turns.join(pacer, new Moment(now), 1, 1, () -> after(0, this::poll));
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

        private RateLimit takeFromBucket() {
            long interval = server.window / server.limit;
            bucketFullAt = Math.max(bucketFullAt, now) + interval;
            return RateLimit.tightest(HttpError.headers(
                    "x-ratelimit-limit-requests:" + server.limit,
                    "x-ratelimit-remaining-requests:" + Math.floorDiv(server.window - (bucketFullAt - now), interval),
                    "x-ratelimit-reset-requests:" + (bucketFullAt - now) + "ns"));
        }

        private RateLimit takeFromWindow() {
            expiries.removeIf(expiry -> expiry <= now);
            expiries.add((server.limiter == Limiter.SLIDING ? now : now - now % server.window) + server.window);
            int remaining = server.limit - expiries.size();
            long resetSeconds = (expiries.getFirst() - now + SECOND - 1) / SECOND;
            return RateLimit.tightest(HttpError.headers("RateLimit: a;r=" + remaining + ";t=" + resetSeconds));
        }

        private void arrive() {
            RateLimit left = server.limiter == Limiter.BUCKET ? takeFromBucket() : takeFromWindow();
            // A figure below zero does not parse.
            assertThat(left).as("the quota left at %d ms", now / MILLI).isNotNull();
            after((long) (server.latency * Math.exp(0.3 * random.nextGaussian())), () -> {
                Moment moment = new Moment(now);
                turn.onQuota(moment, left, null, Nanos.UNLIMITED);
                turn.onSuccess(moment, 0, Nanos.UNLIMITED);
                turn.release(moment);
                answered++;
                longestGap = Math.max(longestGap, now - lastAnswerAt);
                lastAnswerAt = now;
                callNext(server);
            });
        }
    }
}

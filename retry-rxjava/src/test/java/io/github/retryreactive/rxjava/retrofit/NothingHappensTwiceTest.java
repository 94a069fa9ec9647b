package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.CLOSE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.RESET;
import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.head;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.rxjava.retrofit.Server.Received;
import io.reactivex.rxjava3.core.Flowable;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import okhttp3.ConnectionPool;
import org.junit.jupiter.api.Test;

/** 2,000 POSTs to an order service that drops, stalls and refuses at random, and counts what it does. */
class NothingHappensTwiceTest extends Fixture {
    private static final int ORDERS = 2000;
    private static final long SEED = 20_261_225;

    private final AtomicIntegerArray received = new AtomicIntegerArray(ORDERS);
    private final AtomicIntegerArray executed = new AtomicIntegerArray(ORDERS);
    private final Set<String> keys = new HashSet<>();
    private final AtomicInteger duplicatesRecognised = new AtomicInteger();

    @Test
    void withKeysEachOrderIsExecutedAtMostOnceAndEachSuccessExactlyOnce() {
        List<Integer> succeeded = placeOrders(RetrofitRetry::idempotencyKeys);

        assertThat(IntStream.range(0, ORDERS).filter(order -> executed.get(order) > 1))
                .isEmpty();
        assertThat(succeeded).isNotEmpty().allMatch(order -> executed.get(order) == 1);
        assertThat(duplicatesRecognised)
                .as("retries that only the key made harmless")
                .hasPositiveValue();
    }

    @Test
    void withoutKeysNoOrderIsSentTwice() {
        List<Integer> succeeded = placeOrders(retry -> retry);

        assertThat(IntStream.range(0, ORDERS).filter(order -> received.get(order) > 1))
                .isEmpty();
        assertThat(succeeded).isNotEmpty().hasSizeLessThan(ORDERS).allMatch(order -> executed.get(order) == 1);
    }

    private List<Integer> placeOrders(UnaryOperator<RetrofitRetry> options) {
        http.build().dispatcher().setMaxRequestsPerHost(32);
        http.connectionPool(new ConnectionPool(32, 60, SECONDS));
        policy.maxAttempts(4).attemptTimeout(Duration.ofMillis(300));
        server.handle(this::serve);
        Api api = api(options.apply(retry()));
        return valueOf(Flowable.range(0, ORDERS)
                .flatMapMaybe(order -> api.post(order).map(reply -> order).onErrorComplete(), false, 32)
                .toList());
    }

    /** A request's fate depends on its order and its turn alone, not on how threads interleave. */
    private Server.Reply serve(Received request) {
        int order = Integer.parseInt(request.body());
        int fate = new SplittableRandom(SEED + order * 100L + received.incrementAndGet(order)).nextInt(100);
        if (fate < 15) {
            return fate < 5 ? RESET : fate < 6 ? STALL : status(503, "Retry-After: 0");
        }
        String key = request.headers().get("Idempotency-Key");
        synchronized (keys) {
            if (key == null || keys.add(key)) {
                executed.incrementAndGet(order);
            } else {
                duplicatesRecognised.incrementAndGet();
            }
        }
        return switch (fate) {
            case 15 -> STALL;
            case 16, 17, 18 -> CLOSE;
            case 19, 20, 21 -> head(200, 100).then(CLOSE);
            case 22, 23, 24 -> status(502);
            case 25, 26, 27 -> OK.then(CLOSE);
            default -> OK;
        };
    }
}

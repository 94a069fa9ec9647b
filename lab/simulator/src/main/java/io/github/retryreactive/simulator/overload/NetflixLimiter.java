package io.github.retryreactive.simulator.overload;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import io.github.retryreactive.simulator.engine.EventQueue;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;

/** One of Netflix's own limiters on virtual time, behind a queue, since by itself it rejects what it has no room for. */
final class NetflixLimiter {
    private final Limiter<String> limiter;
    private final Queue<Consumer<Limiter.Listener>> waiting = new ArrayDeque<>();

    NetflixLimiter(Limit limit, EventQueue events) {
        this.limiter =
                SimpleLimiter.newBuilder().limit(limit).nanoClock(events::now).build();
    }

    /** Runs the request when there is room, and gives it what must hear whether it succeeded. */
    void whenAllowed(Consumer<Consumer<Boolean>> request) {
        waiting.add(permit -> request.accept(succeeded -> {
            if (succeeded) {
                permit.onSuccess();
            } else {
                permit.onDropped();
            }
            admit();
        }));
        admit();
    }

    private void admit() {
        while (!waiting.isEmpty()) {
            Optional<Limiter.Listener> permit = limiter.acquire("");
            if (permit.isEmpty()) {
                return;
            }
            waiting.remove().accept(permit.orElseThrow());
        }
    }
}

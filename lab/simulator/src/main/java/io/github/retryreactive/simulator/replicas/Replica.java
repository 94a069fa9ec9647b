package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.simulator.engine.Luck;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.gauntlet.Limiter;
import java.util.function.Consumer;

/** One server of a service. */
interface Replica {
    /** The usual seconds that a success takes. */
    double MEDIAN_WORK = 0.05;

    long REFUSAL_NANOS = 5_000_000;

    void take(Run run, Consumer<Response> respond);

    /** An answer. A {@code retryAfter} of zero stands for no such header. */
    record Response(int status, int retryAfter) {
        boolean isOk() {
            return status == 200;
        }
    }

    static Replica healthy() {
        return (run, respond) -> run.events()
                .after((long) (Luck.work(run.world(), MEDIAN_WORK) * 1e9), () -> respond.accept(new Response(200, 0)));
    }

    /** Refuses this share of its requests, at random, with a 503. */
    static Replica failing(double share) {
        return (run, respond) -> (run.world().nextDouble() < share ? refusing(503, 0) : healthy()).take(run, respond);
    }

    static Replica hanging() {
        return (run, respond) -> {};
    }

    /** Has a token bucket that holds one second's requests, and refuses with a 429 when it is empty. */
    static Replica limited(int perSecond, int retryAfter) {
        Limiter bucket = Limiter.bucket(time -> perSecond * time, perSecond);
        return (run, respond) -> {
            boolean hasToken = bucket.refuse(run.events().now() / 1e9, 0, 1) == 0;
            (hasToken ? healthy() : refusing(429, retryAfter)).take(run, respond);
        };
    }

    private static Replica refusing(int status, int retryAfter) {
        return (run, respond) ->
                run.events().after(REFUSAL_NANOS, () -> respond.accept(new Response(status, retryAfter)));
    }
}

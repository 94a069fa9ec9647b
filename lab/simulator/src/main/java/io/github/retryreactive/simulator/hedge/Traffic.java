package io.github.retryreactive.simulator.hedge;

import io.github.retryreactive.simulator.engine.EventQueue;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** One run: a number of callers, each of which starts its next call when its last one ends. */
final class Traffic {
    @SuppressWarnings("StaticAssignmentOfThrowable") // A stack trace for each request would be most of the run's cost.
    private static final IOException FAILURE = new IOException("The service is down");

    private final EventQueue events = new EventQueue();
    final Scheduler scheduler = new QueueScheduler(events);

    private final Tail tail;
    private final long[] latencies;

    /** First attempts have their own random source, so that every policy meets the same slow calls. */
    private final Random firstAttempts;

    private final Random laterAttempts;

    /** Calls with a negative number come before the service changes, and are not measured. */
    private int nextCall;

    private long requests;
    private int failures;

    Traffic(Tail tail, int calls, long seed) {
        this.tail = tail;
        this.latencies = new long[calls];
        this.firstAttempts = new Random(seed);
        this.laterAttempts = new Random(firstAttempts.nextLong());
        this.nextCall = tail.changes() ? -calls / 10 : 0;
    }

    void run(int callers, Function<Mono<Long>, Mono<Long>> policy) {
        for (int i = 0; i < callers; i++) {
            call(policy);
        }
        events.drain();
        Arrays.sort(latencies);
    }

    private void call(Function<Mono<Long>, Mono<Long>> policy) {
        if (nextCall == latencies.length) {
            return;
        }
        int number = nextCall++;
        long start = events.now();
        Runnable ended = () -> {
            if (number >= 0) {
                latencies[number] = events.now() - start;
            }
            events.after(0, () -> call(policy));
        };
        policy.apply(service(number >= 0))
                .subscribe(
                        answer -> {},
                        error -> {
                            failures += number >= 0 ? 1 : 0;
                            ended.run();
                        },
                        ended);
    }

    private Mono<Long> service(boolean measured) {
        Random[] random = {firstAttempts};
        return Mono.defer(() -> {
            requests += measured ? 1 : 0;
            Duration latency = Duration.ofNanos((long) (1e6 * tail.latency(random[0], measured)));
            random[0] = laterAttempts;
            Mono<Long> answer = Mono.delay(latency, scheduler);
            return tail == Tail.OUTAGE && measured ? answer.handle((tick, sink) -> sink.error(FAILURE)) : answer;
        });
    }

    /** Returns the milliseconds within which a share of the calls ended, well or badly. */
    double percentile(double share) {
        return latencies[(int) Math.ceil(share * latencies.length) - 1] / 1e6;
    }

    double extraRequestsPerCall() {
        return (double) requests / latencies.length - 1;
    }

    int failures() {
        return failures;
    }
}

package io.github.retryreactive.services;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;

/** How one call ended. The reason and the error are null if it succeeded. */
record Outcome(int attempts, StopReason reason, Throwable error, List<Duration> waits) {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    static Mono<Outcome> of(Library library, RetryPolicy policy, Mono<?> call) {
        AtomicInteger attempts = new AtomicInteger();
        List<RetryEvent> events = new CopyOnWriteArrayList<>();
        Mono<?> counted = Mono.defer(() -> {
            attempts.incrementAndGet();
            return call;
        });
        return library.retry(counted, policy.toBuilder().listener(events::add).build())
                .then()
                .materialize()
                .map(end -> new Outcome(
                        attempts.get(),
                        events.stream()
                                .flatMap(event -> event.stopReason().stream())
                                .findFirst()
                                .orElse(null),
                        end.getThrowable(),
                        events.stream()
                                .filter(event -> event.type() == RetryEvent.Type.RETRY)
                                .map(RetryEvent::delay)
                                .toList()));
    }

    static Outcome await(Library library, RetryPolicy.Builder policy, Mono<?> call) {
        return of(library, policy.build(), call).block(PATIENCE);
    }

    /** Three attempts under the default rule, with no waiting to speak of. */
    static RetryPolicy.Builder threeAttempts() {
        return RetryPolicy.builder().maxAttempts(3).backoff(Backoff.fixed(Duration.ofMillis(1)));
    }

    boolean succeeded() {
        return error == null;
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(summary());
        for (Throwable link = error; link != null; link = link.getCause()) {
            text.append(" < ").append(link);
        }
        return text.toString();
    }

    /** For example "3 ATTEMPTS_EXHAUSTED" or "2 OK". */
    String summary() {
        return attempts + " " + (succeeded() ? "OK" : reason);
    }
}

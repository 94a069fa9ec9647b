package io.github.retryreactive.conformance;

import static java.time.Duration.ofMinutes;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;
import reactor.core.publisher.Flux;

/** The Reactive Streams TCK over a source that fails before its first item and after every second one. */
abstract class StreamTck extends PublisherVerification<String> {
    /** Generous for a busy machine: it is waited out in full only where a signal is missing. */
    private static final long SIGNAL_TIMEOUT_MILLIS = 2000;

    private static final long SILENCE_MILLIS = 20;

    final Surface surface;

    StreamTck(Surface surface) {
        super(new TestEnvironment(SIGNAL_TIMEOUT_MILLIS, SILENCE_MILLIS, SILENCE_MILLIS));
        this.surface = surface;
    }

    static RetryPolicy.Builder policy() {
        return RetryPolicy.builder()
                .backoff(Backoff.fixed(Duration.ZERO))
                .afterItem(AfterItem.RESET)
                .attemptTimeout(ofMinutes(1));
    }

    @Override
    public Publisher<String> createPublisher(long items) {
        RetryPolicy policy = policy().build();
        return subscriber -> surface.retry(cutSource(items), policy).subscribe(subscriber);
    }

    /** Takes up where its last subscription was cut, so each of the TCK's subscribers needs its own. */
    private static Flux<String> cutSource(long items) {
        AtomicLong sent = new AtomicLong();
        AtomicBoolean started = new AtomicBoolean();
        return Flux.defer(() -> {
            long left = items - sent.get();
            return Flux.range(0, started.getAndSet(true) ? (int) Math.min(2, left) : 0)
                    .map(ignored -> Long.toString(sent.getAndIncrement()))
                    .concatWith(Flux.defer(() -> sent.get() == items ? Flux.empty() : Flux.error(new IOException())));
        });
    }

    @Override
    public Publisher<String> createFailedPublisher() {
        return surface.retry(Flux.error(new RuntimeException(new IOException())), policy().build());
    }
}

package io.github.retryreactive.conformance;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * The TCK over a source whose first attempt hangs, so that its hedge wins. It then fails after every second item, and the
 * delay is so short that the retries race with hedges of their own.
 */
abstract class HedgedStreamTck extends StreamTck {

    HedgedStreamTck(Surface surface) {
        super(surface);
    }

    private static RetryPolicy hedging() {
        return policy().idempotency(Idempotency.ALWAYS)
                .hedge(Hedge.after(Duration.ofNanos(1), 1))
                .build();
    }

    @Override
    public Publisher<String> createPublisher(long items) {
        return subscriber -> {
            AtomicBoolean started = new AtomicBoolean();
            Flux<String> source = Flux.defer(() -> started.getAndSet(true) ? twoItemsFrom(0, items) : Flux.never());
            Setup setup = new Setup(hedging()).resuming(last -> twoItemsFrom(Long.parseLong(last) + 1, items));
            surface.retry(source, setup).subscribe(subscriber);
        };
    }

    private static Flux<String> twoItemsFrom(long first, long items) {
        long end = Math.min(first + 2, items);
        return Flux.fromStream(() -> LongStream.range(first, end).mapToObj(Long::toString))
                .concatWith(end == items ? Flux.empty() : Flux.error(new IOException()));
    }

    @Override
    public Publisher<String> createFailedPublisher() {
        return surface.retry(Flux.error(new RuntimeException(new IOException())), hedging());
    }
}

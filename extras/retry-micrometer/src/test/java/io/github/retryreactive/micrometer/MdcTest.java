package io.github.retryreactive.micrometer;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** The manual's examples of keeping a log's MDC through retries. */
class MdcTest {
    private final List<String> inAttempts = new CopyOnWriteArrayList<>();
    private final List<String> inRetryLines = new CopyOnWriteArrayList<>();
    private final RetryPolicy policy = RetryPolicy.builder()
            .backoff(Backoff.fixed(ofMillis(1)))
            .listener(RetryListener.logging(line -> inRetryLines.add(MDC.get("order"))))
            .build();

    @BeforeEach
    void startUp() {
        ContextRegistry.getInstance().registerThreadLocalAccessor(new Slf4jThreadLocalAccessor());
    }

    @AfterEach
    void cleanUp() {
        Hooks.disableAutomaticContextPropagation();
        ContextRegistry.getInstance().removeThreadLocalAccessor(Slf4jThreadLocalAccessor.KEY);
        MDC.clear();
    }

    @Test
    void reactorRestoresItInEachAttemptAndInListeners() {
        Hooks.enableAutomaticContextPropagation();

        MDC.put("order", "A-17");
        Mono<String> result = Mono.fromFuture(this::fetch)
                .transform(ReactorRetry.transformer(policy))
                .contextCapture();

        assertThat(result.toFuture().join()).isEqualTo("sunny");
        assertThat(inAttempts).containsExactly("A-17", "A-17", "A-17");
        assertThat(inRetryLines).containsExactly("A-17", "A-17");
    }

    @Test
    void inRxJavaASnapshotRestoresItInEachAttempt() {
        MDC.put("order", "A-17");
        ContextSnapshot caller = ContextSnapshotFactory.builder().build().captureAll();
        Callable<Single<String>> attempt = caller.wrap(() -> Single.fromCompletionStage(fetch()));
        Single<String> result = Single.defer(attempt::call).compose(RxRetry.transformer(policy));

        assertThat(result.blockingGet()).isEqualTo("sunny");
        assertThat(inAttempts).containsExactly("A-17", "A-17", "A-17");
    }

    /** Answers on a thread that knows nothing of the caller, as an HTTP client does. */
    private CompletableFuture<String> fetch() {
        inAttempts.add(MDC.get("order"));
        boolean fails = inAttempts.size() < 3;
        return CompletableFuture.supplyAsync(() -> "sunny", CompletableFuture.delayedExecutor(5, TimeUnit.MILLISECONDS))
                .thenCompose(answer -> fails
                        ? CompletableFuture.failedFuture(new IOException())
                        : CompletableFuture.completedFuture(answer));
    }
}

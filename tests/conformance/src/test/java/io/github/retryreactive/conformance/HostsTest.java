package io.github.retryreactive.conformance;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.micrometer.context.ContextRegistry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/** Quirks of each library, on its real threads. */
class HostsTest {
    private static final ThreadLocal<String> USER = new ThreadLocal<>();
    private static final RetryPolicy POLICY = RetryPolicy.builder()
            .maxAttempts(3)
            .backoff(Backoff.fixed(ofMillis(1)))
            .build();

    @Test
    void anRxExecutorThatRejectsTheRetryEndsTheCall() throws InterruptedException {
        var rejecting = Schedulers.from(task -> {
            throw new RejectedExecutionException("full");
        });
        // The scheduler itself reports each rejection there.
        RxJavaPlugins.setErrorHandler(error -> {});
        try {
            var call = Single.error(new IOException())
                    .compose(RxRetry.transformer(POLICY, rejecting))
                    .test();

            assertThat(call.await(30, TimeUnit.SECONDS)).isTrue();
            call.assertError(StopReason.CALLBACK_FAILED::matches);
        } finally {
            RxJavaPlugins.reset();
        }
    }

    @Test
    void threadLocalsReachAMonoFromOutsideReactorOnEveryAttempt() {
        List<String> seen = new CopyOnWriteArrayList<>();
        Mono<String> foreign = new Mono<>() {
            @Override
            public void subscribe(CoreSubscriber<? super String> subscriber) {
                seen.add(USER.get());
                Operators.error(subscriber, new IOException());
            }
        };
        ContextRegistry.getInstance().registerThreadLocalAccessor("user", USER);
        Hooks.enableAutomaticContextPropagation();
        try {
            foreign.transform(ReactorRetry.transformer(POLICY))
                    .onErrorComplete()
                    .contextWrite(Context.of("user", "alice"))
                    .block();
        } finally {
            Hooks.disableAutomaticContextPropagation();
            ContextRegistry.getInstance().removeThreadLocalAccessor("user");
        }

        assertThat(seen).containsExactly("alice", "alice", "alice");
    }
}

package io.github.retryreactive.micrometer;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.MDC;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** With the real context-propagation library, a call never runs as the user whose call happened to wake it. */
class OwnThreadLocalsTest {
    private static final int USERS = 20;

    private final List<String> mixUps = new CopyOnWriteArrayList<>();
    private final AtomicInteger checks = new AtomicInteger();

    enum Library {
        REACTOR {
            @Override
            void propagate() {
                Hooks.enableAutomaticContextPropagation();
            }

            @Override
            CompletableFuture<String> call(
                    RetryPolicy policy, Callable<CompletableFuture<String>> source, CompletableFuture<?> hook) {
                return Mono.fromCallable(source)
                        .flatMap(Mono::fromFuture)
                        .transform(ReactorRetry.of(policy)
                                .beforeRetry(event -> Mono.fromFuture(hook))
                                .transformer())
                        .onErrorResume(error -> Mono.just(fallback()))
                        .contextCapture()
                        .toFuture();
            }
        },
        RXJAVA {
            @Override
            void propagate() {
                ContextSnapshotFactory snapshots =
                        ContextSnapshotFactory.builder().clearMissing(true).build();
                RxJavaPlugins.setScheduleHandler(task -> snapshots.captureAll().wrap(task));
            }

            @Override
            CompletableFuture<String> call(
                    RetryPolicy policy, Callable<CompletableFuture<String>> source, CompletableFuture<?> hook) {
                return Single.fromCallable(source)
                        .flatMap(Single::fromCompletionStage)
                        .compose(RxRetry.of(policy)
                                .beforeRetry(event -> Completable.fromCompletionStage(hook))
                                .transformer())
                        .onErrorReturn(error -> fallback())
                        .toCompletionStage()
                        .toCompletableFuture();
            }
        };

        abstract void propagate();

        abstract CompletableFuture<String> call(
                RetryPolicy policy, Callable<CompletableFuture<String>> source, CompletableFuture<?> hook);
    }

    @BeforeEach
    void startUp() {
        ContextRegistry.getInstance().registerThreadLocalAccessor(new Slf4jThreadLocalAccessor());
    }

    @AfterEach
    void cleanUp() {
        Hooks.disableAutomaticContextPropagation();
        RxJavaPlugins.reset();
        ContextRegistry.getInstance().removeThreadLocalAccessor(Slf4jThreadLocalAccessor.KEY);
        MDC.clear();
    }

    @ParameterizedTest
    @EnumSource
    void callsThatWaitForASlotRunAsTheirOwnUser(Library library) {
        run(
                library,
                RetryPolicy.builder().pacer(Pacer.builder().maxConcurrency(1).build()),
                false);
    }

    @ParameterizedTest
    @EnumSource
    void callsThatWaitForARateLimitRunAsTheirOwnUser(Library library) {
        run(
                library,
                RetryPolicy.builder()
                        .pacer(Pacer.builder().maxRate(1, ofMillis(5)).build()),
                false);
    }

    @ParameterizedTest
    @EnumSource
    void callsThatAnotherUserFailsAndRefreshesRetryAsTheirOwnUser(Library library) {
        run(library, RetryPolicy.builder().backoff(Backoff.fixed(ofMillis(1))), true);
    }

    @ParameterizedTest
    @EnumSource
    void aCallWhoseRefreshAnotherUserFailsEndsAsItsOwnUser(Library library) {
        library.propagate();
        CompletableFuture<String> refresh = new CompletableFuture<>();
        RetryPolicy policy =
                RetryPolicy.builder().backoff(Backoff.fixed(ofMillis(1))).build();
        logIn("owner");
        CompletableFuture<String> call =
                library.call(policy, () -> CompletableFuture.failedFuture(new IOException()), refresh);
        await(() -> refresh.getNumberOfDependents() == 1);

        logIn("somebody else");
        refresh.completeExceptionally(new IOException());

        assertThat(call).succeedsWithin(ofSeconds(30)).isEqualTo("fallback for owner");
    }

    /** Every fifth call is anonymous, and must stay so. */
    private void run(Library library, RetryPolicy.Builder shared, boolean failsOnce) {
        library.propagate();
        CompletableFuture<String> firstAnswer = new CompletableFuture<>();
        CompletableFuture<String> refresh = new CompletableFuture<>();
        List<CompletableFuture<String>> calls = new ArrayList<>();
        for (int i = 0; i < USERS; i++) {
            String user = i % 5 == 4 ? null : "user " + i;
            logIn(user);
            AtomicInteger attempts = new AtomicInteger();
            RetryPolicy policy = shared.build().toBuilder()
                    .listener(event -> check(user, event.type().name()))
                    .build();
            Callable<CompletableFuture<String>> source = () -> {
                check(user, "attempt");
                return attempts.incrementAndGet() == 1 ? firstAnswer.copy() : CompletableFuture.completedFuture("ok");
            };
            calls.add(library.call(policy, source, refresh));
        }

        logIn("somebody else");
        if (failsOnce) {
            firstAnswer.completeExceptionally(new IOException());
            await(() -> refresh.getNumberOfDependents() == USERS);
            refresh.complete("token");
        } else {
            firstAnswer.complete("ok");
        }

        assertThat(calls)
                .allSatisfy(
                        call -> assertThat(call).succeedsWithin(ofSeconds(30)).isEqualTo("ok"));
        assertThat(checks).hasValueGreaterThanOrEqualTo(2 * USERS);
        assertThat(mixUps).isEmpty();
    }

    private static void await(BooleanSupplier condition) {
        Flux.interval(ofMillis(1))
                .onBackpressureDrop()
                .filter(tick -> condition.getAsBoolean())
                .blockFirst(ofSeconds(30));
    }

    private static String fallback() {
        return "fallback for " + MDC.get("user");
    }

    private static void logIn(String user) {
        MDC.clear();
        if (user != null) {
            MDC.put("user", user);
        }
    }

    private void check(String user, String where) {
        checks.incrementAndGet();
        if (!Objects.equals(user, MDC.get("user"))) {
            mixUps.add(where + " of " + user + " ran as " + MDC.get("user"));
        }
    }
}

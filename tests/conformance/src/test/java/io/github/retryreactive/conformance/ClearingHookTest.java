package io.github.retryreactive.conformance;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.scheduler.VirtualTimeScheduler;

/** A hand-written schedule hook often clears its thread-local when a task ends, and does not put the old value back. */
class ClearingHookTest {
    private static final ThreadLocal<String> USER = new ThreadLocal<>();

    private final VirtualTimeScheduler clock = VirtualTimeScheduler.create();

    @BeforeEach
    void setHook() {
        Schedulers.onScheduleHook("user", task -> {
            String user = USER.get();
            return () -> {
                USER.set(user);
                try {
                    task.run();
                } finally {
                    USER.remove();
                }
            };
        });
    }

    @AfterEach
    void removeHook() {
        Schedulers.resetOnScheduleHook("user");
        USER.remove();
    }

    @Test
    void anEventDoesNotClearTheCallersOwnValues() {
        RetryPolicy policy = RetryPolicy.builder()
                .pacer(Pacer.builder().maxRate(1, ofSeconds(1)).build())
                .listener(event -> {})
                .build();
        List<String> seen = new ArrayList<>();

        for (String user : List.of("first", "queued")) {
            USER.set(user);
            Mono.fromCallable(() -> seen.add("source " + USER.get()))
                    .transform(ReactorRetry.transformer(policy, clock))
                    .subscribe(added -> seen.add("result " + USER.get()));
            assertThat(USER.get()).isEqualTo(user);
        }
        clock.advanceTimeBy(ofSeconds(2));

        assertThat(seen).containsExactly("source first", "result first", "source queued", "result queued");
    }

    @Test
    void norDoesItClearThemForTheStepsAfterAnAnswerThatCameLater() {
        RetryPolicy policy = RetryPolicy.builder().listener(event -> {}).build();
        List<String> seen = new ArrayList<>();

        for (Mono<String> outcome : List.of(Mono.just("ok"), Mono.<String>error(new IllegalStateException()))) {
            Sinks.Empty<Void> answer = Sinks.empty();
            USER.set("subscriber");
            answer.asMono()
                    .then(outcome)
                    .transform(ReactorRetry.transformer(policy, clock))
                    .subscribe(value -> seen.add(USER.get()), error -> seen.add(USER.get()));
            USER.set("set by the source");
            answer.tryEmitEmpty().orThrow();
        }

        assertThat(seen).containsExactly("set by the source", "set by the source");
    }

    @Test
    void wakingAnotherCallDoesNotClearThem() {
        RetryPolicy policy = RetryPolicy.builder()
                .pacer(Pacer.builder().maxConcurrency(1).build())
                .build();
        List<String> seen = new ArrayList<>();
        Sinks.One<String> answer = Sinks.one();

        for (String user : List.of("first", "queued")) {
            USER.set(user);
            answer.asMono().transform(ReactorRetry.transformer(policy, clock)).subscribe(value -> seen.add(USER.get()));
        }
        USER.set("first");
        // The virtual clock would run the woken call on this thread, unless it is busy with a task as here.
        clock.schedule(() -> answer.tryEmitValue("ok").orThrow(), 1, TimeUnit.MILLISECONDS);
        clock.advanceTimeBy(ofSeconds(1));

        assertThat(seen).containsExactly("first", "queued");
    }

    @Test
    void norDoTheEventsOfStackedLayers() {
        RetryPolicy policy = RetryPolicy.builder().listener(event -> {}).build();
        USER.set("caller");

        Mono.just("ok")
                .transform(ReactorRetry.transformer(policy, clock))
                .transform(ReactorRetry.transformer(policy, clock))
                .subscribe();

        assertThat(USER.get()).isEqualTo("caller");
    }

    @Test
    void aRetryDoesNotRunAsTheUserThatItsHookActedFor() {
        RetryPolicy policy = RetryPolicy.builder().maxAttempts(2).build();
        Mono<String> cached = Mono.just("token");

        for (Mono<String> token : List.of(cached, cached.transform(ReactorRetry.transformer(policy, clock)))) {
            List<String> seen = new ArrayList<>();
            USER.set("alice");
            Mono.error(() -> {
                        seen.add(USER.get());
                        return new IOException();
                    })
                    .transform(ReactorRetry.of(policy)
                            .scheduler(clock)
                            .beforeRetry(event -> token.doFirst(() -> USER.set("admin")))
                            .transformer())
                    .subscribe(value -> {}, error -> {});
            clock.advanceTimeBy(ofSeconds(10));

            assertThat(seen).containsExactly("alice", "alice");
        }
    }
}

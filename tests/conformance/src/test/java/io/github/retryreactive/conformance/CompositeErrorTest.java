package io.github.retryreactive.conformance;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Several sources fail together inside {@code zipDelayError} or {@code mergeDelayError}. */
@ParameterizedClass
@ValueSource(strings = {"reactor", "rxjava"})
class CompositeErrorTest {
    private final String library;
    private final List<RetryEvent> events = new ArrayList<>();
    private final RetryPolicy.Builder policy = RetryPolicy.builder()
            .maxAttempts(3)
            .backoff(Backoff.fixed(ofSeconds(1)))
            .listener(events::add);

    CompositeErrorTest(String library) {
        this.library = library;
    }

    /** Returns the number of attempts and the reason for stopping. */
    private String run(Throwable... errors) {
        events.clear();
        if (library.equals("reactor")) {
            VirtualTimeScheduler time = VirtualTimeScheduler.create();
            Mono.zipDelayError(Stream.of(errors).map(Mono::error).toList(), values -> values)
                    .checkpoint()
                    .transform(ReactorRetry.transformer(policy.build(), time))
                    .onErrorComplete()
                    .subscribe();
            time.advanceTimeBy(ofSeconds(100));
        } else {
            TestScheduler time = new TestScheduler();
            Completable.mergeDelayError(
                            Stream.of(errors).map(Completable::error).toList())
                    .compose(RxRetry.transformer(policy.build(), time))
                    .test()
                    .assertNotComplete();
            time.advanceTimeBy(100, TimeUnit.SECONDS);
        }
        RetryEvent last = events.get(events.size() - 1);
        return last.attempt() + " " + last.stopReason().orElseThrow();
    }

    @Test
    void itIsRetriedOnlyIfEveryMemberWouldBe() {
        assertThat(run(new IOException(), new IOException())).isEqualTo("3 ATTEMPTS_EXHAUSTED");
        assertThat(run(new IOException(), new IllegalStateException())).isEqualTo("1 NOT_RETRYABLE");
    }

    @Test
    void eachMemberIsHeldToItsOwnRule() {
        policy.alsoRetry(RetryRule.on(IllegalStateException.class).atMost(1).withBackoff(Backoff.fixed(ofSeconds(7))));

        assertThat(run(new IOException(), new IllegalStateException(), new IllegalStateException()))
                .isEqualTo("2 ATTEMPTS_EXHAUSTED");
        assertThat(events.get(0).delay()).hasSeconds(7);
    }

    @Test
    void oneMembersVetoHoldsAgainstARuleForEverything() {
        policy.alsoRetry(RetryRule.when(error -> true)).neverRetry(RetryRule.on(UnknownHostException.class));

        assertThat(run(new IOException(), new UnknownHostException())).isEqualTo("1 NOT_RETRYABLE");
        assertThat(run(new IOException(), new InterruptedException())).isEqualTo("1 NOT_RETRYABLE");
    }

    @Test
    void itIsSafeToRepeatOnlyIfEveryMemberIs() {
        assertThat(run(new IOException(), new SQLException("", "08006"))).isEqualTo("1 NOT_IDEMPOTENT");

        policy.idempotency(Idempotency.NEVER)
                .alsoRetry(RetryRule.on(IllegalStateException.class).hadNoEffect());
        assertThat(run(new IllegalStateException(), new ConnectException())).isEqualTo("3 ATTEMPTS_EXHAUSTED");
        assertThat(run(new IllegalStateException(), new IOException())).isEqualTo("1 NOT_IDEMPOTENT");
    }

    @Test
    void theStrictestHintApplies() {
        policy.hintFrom(error -> Optional.ofNullable(error instanceof IOException ? error.getMessage() : null)
                .map(text -> text.equals("stop")
                        ? RetryHint.doNotRetry()
                        : RetryHint.exactly(ofSeconds(Long.parseLong(text)))));

        run(new IOException("2"), new IOException("9"), new IOException("4"));
        assertThat(events.get(0).delay()).hasSeconds(9);
        assertThat(run(new IOException("2"), new IOException("stop"))).isEqualTo("1 SERVER_REFUSED");
    }

    @Test
    void compositesMayNestOrContainThemselves() {
        Throwable nested = new RuntimeException(Exceptions.multiple(new IOException(), new IOException()));
        Throwable circular = Exceptions.multiple(new IOException(), new IOException());
        circular.addSuppressed(new RuntimeException(circular));

        assertThat(run(new IOException(), nested)).isEqualTo("3 ATTEMPTS_EXHAUSTED");
        assertThat(run(new IOException(), circular)).isEqualTo("1 NOT_RETRYABLE");
    }
}

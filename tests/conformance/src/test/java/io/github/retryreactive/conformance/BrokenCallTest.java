package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** A scheduler or a subscriber that misbehaves leaves no call hanging, and harms no other call in a pacer's line. */
class BrokenCallTest {
    /** More calls than a stack has room for, if each were to run inside the one before it. */
    private static final int LONG_LINE = 3000;

    private final Pacer pacer = Pacer.builder().maxConcurrency(1).build();
    private final RetryPolicy oneAtATime = RetryPolicy.builder().pacer(pacer).build();

    private List<Probe> longLineOn(Timers timers, Rig rig) {
        rig.start(rig.script("+10 a ."), new Setup(oneAtATime));
        Setup setup = new Setup(oneAtATime).scheduler(timers);
        List<Probe> line = Stream.generate(() -> rig.start(Flux.just("b"), setup))
                .limit(LONG_LINE)
                .toList();
        rig.runOut();
        return line;
    }

    @OnSurfaces({TRANSFORMER, STREAM, DEMAND})
    void everyCallInALongLineFailsWhenTheirSchedulerIsShutDown(Rig rig) {
        Timers shutDown = (task, nanos) -> {
            throw new RejectedExecutionException();
        };

        assertThat(longLineOn(shutDown, rig).stream().map(Probe::signals).distinct())
                .containsExactly(List.of("10 !CALLBACK_FAILED(0)<RejectedExecutionException"));
    }

    @OnSurfaces({TRANSFORMER, STREAM, DEMAND})
    void aLongLineFinishesOnASchedulerThatRunsTasksInline(Rig rig) {
        assertThat(longLineOn(Timers.INLINE, rig).stream().map(Probe::signals).distinct())
                .containsExactly(List.of("10 b", "10 ."));
    }

    @Test
    void aSubscriberThatThrowsDoesNotBreakTheCallThatWokeIt() {
        Sinks.One<String> answer = Sinks.one();
        Probe first = Probe.untimed(1);
        paced(answer.asMono()).subscribe(first);
        paced(Mono.error(new IllegalStateException())).subscribe(new Thrower(subscription -> subscription.request(1)));

        Throwable thrown = catchThrowable(() -> answer.tryEmitValue("a").orThrow());

        assertThat(first.signals()).containsExactly("a", ".");
        assertThat(thrown).isNull();
    }

    @Test
    void aSubscriberThatThrowsFromOnSubscribeGivesUpItsSlotOrItsPlaceInLine() {
        Thrower broken = new Thrower(subscription -> {
            throw new UnsupportedOperationException();
        });
        Sinks.One<String> answer = Sinks.one();
        Probe last = Probe.untimed(1);

        assertThat(catchThrowable(() -> paced(Mono.just("a")).subscribe(broken)))
                .isNotNull();
        paced(answer.asMono()).subscribe(Probe.untimed(1));
        assertThat(catchThrowable(() -> paced(Mono.just("b")).subscribe(broken)))
                .isNotNull();
        paced(Mono.just("c")).subscribe(last);
        answer.tryEmitEmpty().orThrow();

        assertThat(last.signals()).containsExactly("c", ".");
    }

    @OnSurfaces({TRANSFORMER, STREAM, DEMAND})
    void anIdleTimerThatIsRefusedDuringAnItemIsSetAgainAfterIt(Rig rig) {
        AtomicBoolean full = new AtomicBoolean();
        Runnable[] timer = new Runnable[1];
        Timers byHand = (task, nanos) -> {
            if (full.get()) {
                throw new RejectedExecutionException();
            }
            timer[0] = task;
            return () -> {};
        };
        Setup setup = new Setup(rig.policy().idleTimeout(ofMillis(100)).build()).scheduler(byHand);
        Flux<String> stream = Flux.from(rig.surface.retry(rig.script("a b"), setup))
                .doOnNext(item -> {
                    if (item.equals("b")) {
                        full.set(true);
                        timer[0].run();
                    }
                });

        assertThat(rig.subscribe(stream, Long.MAX_VALUE).signals())
                .containsExactly("0 a", "0 b", "0 !CALLBACK_FAILED(1)<RejectedExecutionException");
    }

    private Publisher<String> paced(Mono<String> source) {
        return source.transform(ReactorRetry.transformer(oneAtATime, Schedulers.immediate()));
    }

    /** Breaks the rule that a subscriber's methods return normally. */
    private record Thrower(Consumer<Subscription> whenSubscribed) implements CoreSubscriber<String> {
        @Override
        public void onSubscribe(Subscription subscription) {
            whenSubscribed.accept(subscription);
        }

        @Override
        public void onNext(String item) {}

        @Override
        public void onError(Throwable error) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void onComplete() {}
    }
}

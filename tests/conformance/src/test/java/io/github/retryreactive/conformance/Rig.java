package io.github.retryreactive.conformance;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.test.StepVerifier;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * One surface on its library's virtual time, which replaces the default scheduler only when a test subscribes. Times are
 * milliseconds. Closing it fails the test if an error went to a global handler.
 */
final class Rig implements AutoCloseable {
    private static final Duration LONGER_THAN_ANY_TEST = Duration.ofDays(30);

    final Surface surface;
    final Failures failures;

    /** What the listener of {@link #policy()} heard, as {@code 0 RETRY#1 io 100} or {@code 100 STOP#2 io REJECTED}. */
    final List<String> events = new ArrayList<>();

    private final List<Object> dropped = new CopyOnWriteArrayList<>();
    private final TestScheduler rxTime = new TestScheduler();
    private final VirtualTimeScheduler reactorTime = new VirtualTimeScheduler(false) {
        @Override
        public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
            return super.schedule(noted(task), delay, unit);
        }
    };
    private long lastTimerAt;
    private boolean installed;

    Rig(Surface surface) {
        this.surface = surface;
        this.failures = new Failures(surface);
    }

    /** Four attempts, 100 ms apart, heard in {@link #events}. */
    RetryPolicy.Builder policy() {
        return RetryPolicy.builder()
                .backoff(Backoff.fixed(Duration.ofMillis(100)))
                .listener(event -> events.add(now() + " " + describe(event)));
    }

    String describe(RetryEvent event) {
        return event.type() + "#" + event.attempt()
                + event.failure().map(error -> " " + failures.nameOf(error)).orElse("")
                + (event.type() == RetryEvent.Type.RETRY ? " " + event.delay().toMillis() : "")
                + event.stopReason().map(reason -> " " + reason).orElse("");
    }

    /** The transformer for streams in this rig's library. */
    Surface streams() {
        return surface.is(Trait.REACTOR) ? Surface.FLUX_TRANSFORMER : Surface.FLOWABLE_TRANSFORMER;
    }

    Script script(String... lines) {
        return new Script(this, List.of(lines));
    }

    Probe subscribe(Publisher<String> pipeline, long firstRequest) {
        if (!installed) {
            catchDroppedSignals();
            VirtualTimeScheduler.set(reactorTime);
            RxJavaPlugins.setComputationSchedulerHandler(real -> rxTime);
            RxJavaPlugins.setScheduleHandler(this::noted);
            installed = true;
        }
        Probe probe = probe(firstRequest);
        pipeline.subscribe(probe);
        return probe;
    }

    /** Starts a call that wants everything. */
    Probe start(Publisher<String> source, Setup setup) {
        return subscribe(surface.retry(source, setup), Long.MAX_VALUE);
    }

    Probe start(Publisher<String> source, RetryPolicy.Builder policy) {
        return start(source, new Setup(policy.build()));
    }

    /** Runs one call to its end, and returns its signals. */
    List<String> run(Publisher<String> source, Setup setup) {
        Probe probe = start(source, setup);
        runOut();
        return probe.signals();
    }

    List<String> run(Publisher<String> source, RetryPolicy.Builder policy) {
        return run(source, new Setup(policy.build()));
    }

    /** As {@link #run}, but Reactor runs under {@code StepVerifier}, which leaves the rig unfit for another call. */
    List<String> verify(Publisher<String> source, Setup setup) {
        if (surface.is(Trait.RXJAVA)) {
            return run(source, setup);
        }
        catchDroppedSignals();
        Probe probe = probe(0);
        Flux<String> call = Flux.from(surface.retry(source, setup)).doOnEach(signal -> signal.accept(probe));
        StepVerifier.withVirtualTime(() -> call.onErrorComplete().then(), () -> reactorTime, Long.MAX_VALUE)
                .thenAwait(LONGER_THAN_ANY_TEST)
                .expectComplete()
                .verify(Duration.ofSeconds(30));
        return probe.signals();
    }

    /** The signals of a call that succeeds with one value. */
    List<String> success(long time, String value) {
        return deliverable(List.of(time + " " + value, time + " ."));
    }

    /** Those of a transformer's events that this surface reports. */
    List<String> audible(List<String> all) {
        return all.stream()
                .filter(event -> surface.is(Trait.TRANSFORMER) || event.contains("RETRY#") || event.contains("STOP#"))
                .toList();
    }

    /** Those of a stream's signals that this surface delivers. */
    List<String> deliverable(List<String> all) {
        return all.stream()
                .filter(signal -> surface.carriesItems() || signal.endsWith(" .") || signal.contains(" !"))
                .toList();
    }

    long now() {
        return surface.is(Trait.REACTOR) ? reactorTime.now(MILLISECONDS) : rxTime.now(MILLISECONDS);
    }

    void advance(long millis) {
        reactorTime.advanceTimeBy(Duration.ofMillis(millis));
        rxTime.advanceTimeBy(millis, MILLISECONDS);
    }

    void runOut() {
        advance(LONGER_THAN_ANY_TEST.toMillis());
    }

    /** The rig sets its own plugins at its first subscription, and the library's must come after them. */
    void trackSchedulers(boolean tracked) {
        subscribe(Flux.empty(), 1);
        if (tracked) {
            RxRetry.trackSchedulers();
        }
    }

    /** Gives a call a caller's deadline on this rig's clock, in the way that its library takes one. */
    Flux<String> withDeadline(long millis, Publisher<String> call) {
        VirtualTimeScheduler clock = new VirtualTimeScheduler(false) {
            @Override
            public long now(TimeUnit unit) {
                return surface.is(Trait.REACTOR) ? reactorTime.now(unit) : rxTime.now(unit);
            }
        };
        return (surface.is(Trait.REACTOR) ? Flux.from(call) : ReactorRetry.fromRxJava(call))
                .contextWrite(ReactorRetry.deadline(Duration.ofMillis(millis), clock));
    }

    /** Returns how to cancel the task. */
    Runnable after(long millis, Runnable task) {
        return surface.is(Trait.REACTOR)
                ? reactorTime.schedule(task, millis, MILLISECONDS)::dispose
                : rxTime.scheduleDirect(task, millis, MILLISECONDS)::dispose;
    }

    /** When a delayed task last ran, or 0. A timer left behind shows here once time has run out. */
    long lastTimerAt() {
        return lastTimerAt;
    }

    void catchDroppedSignals() {
        Hooks.onErrorDropped(dropped::add);
        Hooks.onNextDropped(dropped::add);
        RxJavaPlugins.setErrorHandler(dropped::add);
    }

    private Probe probe(long firstRequest) {
        return new Probe(firstRequest, signal -> now() + " " + signal, failures::nameOf);
    }

    private Runnable noted(Runnable task) {
        return () -> {
            lastTimerAt = now();
            task.run();
        };
    }

    @Override
    public void close() {
        if (installed) {
            VirtualTimeScheduler.reset();
        }
        RxJavaPlugins.reset();
        Hooks.resetOnErrorDropped();
        Hooks.resetOnNextDropped();
        assertThat(dropped).as("signals sent to a global handler").isEmpty();
    }

    @Override
    public String toString() {
        return surface.toString();
    }
}

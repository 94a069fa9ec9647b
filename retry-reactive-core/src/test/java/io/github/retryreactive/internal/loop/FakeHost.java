package io.github.retryreactive.internal.loop;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.spi.CallFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The smallest adapter there can be: a test plays its source, its subscriber and its scheduler by hand. */
class FakeHost extends RetryLoop<String> {
    /** What the subscriber got, and what was discarded. */
    final List<String> signals = new ArrayList<>();

    final List<Source> sources = new ArrayList<>();
    final List<Task> timers = new ArrayList<>();
    final List<Hook> hooks = new ArrayList<>();
    private final List<RetryEvent> events;

    boolean streams;
    ValueJudge<String> judge = ValueJudge.none();
    Consumer<Source> onSubscribe = Source::connect;
    Consumer<Hook> onHook;
    Throwable error;
    int timersEverSet;
    private long now;

    FakeHost(RetryPolicy.Builder policy) {
        this(policy, false);
    }

    FakeHost(RetryPolicy.Builder policy, boolean backPressured) {
        this(policy, backPressured, new ArrayList<>());
    }

    private FakeHost(RetryPolicy.Builder policy, boolean backPressured, List<RetryEvent> events) {
        this(policy.listener(events::add).build().calls(), backPressured, events);
    }

    FakeHost(CallFactory calls, boolean backPressured, List<RetryEvent> events) {
        super((DeciderFactory) calls, error -> null, null, backPressured);
        this.events = events;
    }

    /** Four attempts, a second apart. */
    static RetryPolicy.Builder policy() {
        return RetryPolicy.builder().backoff(Backoff.fixed(ofSeconds(1)));
    }

    FakeHost run() {
        start();
        return this;
    }

    /** The latest subscription to the source. */
    Source source() {
        return sources.get(sources.size() - 1);
    }

    /** Fails the latest attempt, and lets the wait pass. */
    void failAndWait() {
        source().fail();
        runTimer();
    }

    /** Moves the clock to the only timer, and runs it. */
    void runTimer() {
        runTimerLateBy(Duration.ZERO);
    }

    void runTimerLateBy(Duration lateness) {
        assertThat(timers).hasSize(1);
        Task task = timers.remove(0);
        now = task.due + lateness.toNanos();
        task.work.run();
    }

    /** Each event's stop reason, or else its type. */
    List<String> events() {
        return events.stream()
                .map(event ->
                        event.stopReason().map(Enum::name).orElse(event.type().name()))
                .toList();
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    protected Attempt<String, ?> newAttempt(AttemptRecord record) {
        return streams ? new Many(this, record) : new One(this, record);
    }

    @Override
    protected void emitSubscription() {
        signals.add("subscribed");
    }

    @Override
    protected void emitResult(String value) {
        signals.add(value == null ? "complete" : value);
    }

    @Override
    protected void emitError(Throwable error) {
        this.error = error;
        signals.add(error.getClass().getSimpleName());
    }

    @Override
    protected void discard(String value) {
        signals.add("discarded " + value);
    }

    @Override
    public Runnable schedule(Timer work, long delayNanos) {
        Task task = new Task(work, now + delayNanos);
        timers.add(task);
        timersEverSet++;
        return () -> {
            if (!timers.remove(task)) {
                signals.add("interrupted a running task");
            }
        };
    }

    @Override
    protected boolean hasBeforeRetry() {
        return onHook != null;
    }

    @Override
    protected Runnable beforeRetry(RetryEvent event, Runnable done, Consumer<Throwable> failed) {
        Hook hook = new Hook(event, done, failed, new AtomicBoolean());
        hooks.add(hook);
        onHook.accept(hook);
        return () -> hook.cancelled.set(true);
    }

    @Override
    protected ValueJudge<String> judge() {
        return judge;
    }

    private void subscribe(Attempt<String, Source> attempt) {
        sources.add(new Source(attempt));
        onSubscribe.accept(source());
    }

    record Task(Runnable work, long due) {}

    record Hook(RetryEvent event, Runnable done, Consumer<Throwable> failed, AtomicBoolean cancelled) {}

    static final class Source {
        final Attempt<String, Source> attempt;
        final List<Long> requests = new ArrayList<>();
        boolean cancelled;

        Source(Attempt<String, Source> attempt) {
            this.attempt = attempt;
        }

        void connect() {
            attempt.subscribed(this);
        }

        void emit(String... values) {
            for (String value : values) {
                if (!(attempt instanceof Many stream)) {
                    attempt.succeeded(value);
                } else {
                    stream.onNext(value);
                }
            }
        }

        void fail() {
            attempt.onError(new IOException());
        }

        void complete() {
            attempt.onComplete();
        }
    }

    private final class One extends Attempt<String, Source> {
        One(FakeHost host, AttemptRecord record) {
            super(host, record);
        }

        @Override
        protected void subscribe() {
            FakeHost.this.subscribe(this);
        }

        @Override
        protected void cancel(Source source) {
            source.cancelled = true;
        }

        @Override
        protected void request(Source source, long count) {
            source.requests.add(count);
        }
    }

    private final class Many extends StreamAttempt<String, Source> {
        @Override
        protected void emit(String item) {
            signals.add(item);
        }

        Many(FakeHost host, AttemptRecord record) {
            super(host, record);
        }

        @Override
        protected void subscribe() {
            FakeHost.this.subscribe(this);
        }

        @Override
        protected void cancel(Source source) {
            source.cancelled = true;
        }

        @Override
        protected void request(Source source, long count) {
            source.requests.add(count);
        }
    }
}

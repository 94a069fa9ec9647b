package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.Gate;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** One call on a source and timers that are driven by hand, for two threads to race on. */
final class Contest {
    private static final Duration WAIT = ofMillis(1);

    private final Surface surface;
    private final Kit kit;
    private final Remote source = new Remote();
    private final Remote hook = new Remote();
    private final Collection<Task> tasks = new ConcurrentLinkedQueue<>();
    private final Collection<RetryEvent.Type> events = new ConcurrentLinkedQueue<>();
    private final AtomicInteger permitsOut = new AtomicInteger();
    private final AtomicLong requested = new AtomicLong();
    private final Probe probe;
    private volatile boolean cancelled;

    /** The timeout that was running when the race began: a later one is not part of it. */
    private final Task timeout;

    /** Where the call stands when the race begins. */
    enum Stage {
        NOTHING_REQUESTED,
        ATTEMPTING,
        FLOWING,
        WAITING,
        KEEPING_A_VALUE,
        IN_BEFORE_RETRY
    }

    /** What the call is fitted with, which decides when a single value gets its loop. */
    enum Kit {
        /** A listener and, on a transformer, timeouts, a gate and a retry on a value. The call starts with its loop. */
        EVERYTHING,
        /** The loop is made when the first attempt ends. */
        LISTENER,
        /** The loop is made only if the first attempt fails. */
        NOTHING
    }

    Contest(Surface surface, Kit kit, Stage stage) {
        this.surface = surface;
        this.kit = kit;
        requested.set(stage == Stage.NOTHING_REQUESTED ? 0 : 2);
        probe = Probe.untimed(requested.get());
        Setup setup = new Setup(policy()).scheduler(this::schedule);
        if (kit == Kit.EVERYTHING) {
            setup.retryingOn("pending"::equals);
        }
        surface.retry(source, stage == Stage.IN_BEFORE_RETRY ? setup.beforeRetry(event -> hook) : setup)
                .subscribe(probe);
        switch (stage) {
            case NOTHING_REQUESTED, ATTEMPTING -> {}
            case FLOWING -> item();
            case WAITING -> error();
            case KEEPING_A_VALUE -> unwantedValue();
            case IN_BEFORE_RETRY -> errorAndRetry();
        }
        timeout = pending(false).findFirst().orElse(null);
    }

    private RetryPolicy policy() {
        RetryPolicy.Builder policy =
                RetryPolicy.builder().backoff(Backoff.fixed(WAIT)).afterItem(AfterItem.CONTINUE);
        if (kit != Kit.NOTHING) {
            policy.listener(event -> events.add(event.type()));
        }
        if (surface.is(TRANSFORMER) && kit == Kit.EVERYTHING) {
            policy.attemptTimeout(ofHours(1)).totalTimeout(ofDays(1)).gate(call -> Optional.of(new CountedPermit()));
        }
        return policy.build();
    }

    void cancel() {
        cancelled = true;
        probe.cancel();
    }

    void request() {
        requested.addAndGet(3);
        probe.request(3);
    }

    void item() {
        source.lines.get(0).send("item" + source.lines.get(0).sent.size());
    }

    void value() {
        source.lines.get(0).answer("value");
    }

    void unwantedValue() {
        source.lines.get(0).answer("pending");
    }

    void error() {
        source.lines.get(0).fail(new IOException());
    }

    void errorAndRetry() {
        error();
        timer();
    }

    void timer() {
        pending(true).findFirst().ifPresent(Task::fire);
    }

    void timeout() {
        timeout.fire();
    }

    void timeoutAndRetry() {
        timeout();
        timer();
    }

    void hookDone() {
        hook.latest().complete();
    }

    void hookError() {
        hook.latest().fail(new IllegalStateException());
    }

    /** Lets a call that is still alive succeed, and checks all that must hold however the race went. */
    void verify() {
        if (!cancelled) {
            timer();
            if (source.latest().isLive()) {
                verifyRunningAttempt(source.latest());
                source.latest().answer("last");
            }
        }
        List<String> signals = probe.signals();
        List<String> items =
                signals.stream().filter(signal -> !isTerminal(signal)).toList();
        List<String> terminals = signals.subList(items.size(), signals.size());
        check(terminals.stream().allMatch(Contest::isTerminal), "nothing follows a terminal signal");
        check(terminals.size() == 1 || (cancelled && terminals.isEmpty()), "there is one terminal signal");
        // Under retryWhen the host resubscribes, and both hosts can lose a cancellation that races with that.
        if (surface.is(TRANSFORMER) || !cancelled) {
            check(source.lines.stream().noneMatch(Remote.Line::isLive), "no attempt is left running");
        }
        check(hook.lines.stream().noneMatch(Remote.Line::isLive), "no beforeRetry is left running");
        check(tasks.stream().allMatch(task -> task.over.get()), "no timer is left");
        check(permitsOut.get() == 0, "each of the gate's permits is settled once");
        check(source.lines.size() <= 2, "one failure leads to one retry at most");
        if (surface.is(TRANSFORMER) && kit != Kit.NOTHING) {
            verifyFinalEvent(terminals);
        }
        if (surface.is(REACTOR)) {
            List<String> sent = source.lines.stream()
                    .flatMap(line -> line.sent.stream())
                    .sorted()
                    .toList();
            List<String> accounted = Stream.concat(items.stream(), probe.discarded().stream())
                    .sorted()
                    .toList();
            check(sent.equals(accounted), "each value is either delivered or discarded, once");
        }
    }

    private void verifyRunningAttempt(Remote.Line line) {
        // Under retryWhen the host does the accounting.
        if (surface.is(TRANSFORMER) && surface.is(STREAM) && surface.is(DEMAND)) {
            int deliveredByOthers = probe.signals().size() - line.sent.size();
            check(line.requested.get() == requested.get() - deliveredByOthers, "the attempt is asked for what is owed");
        } else {
            check(line.requested.get() > 0, "the attempt is asked for its value");
        }
        if (surface.is(TRANSFORMER) && kit == Kit.EVERYTHING) {
            check(pending(false).count() == (line.sent.isEmpty() ? 1 : 0), "one timeout runs until the first item");
        }
    }

    private void verifyFinalEvent(List<String> terminals) {
        List<RetryEvent.Type> last =
                events.stream().dropWhile(RetryEvent.Type.RETRY::equals).toList();
        check(last.size() == 1, "there is one final event, and it comes last");
        for (String terminal : terminals) {
            RetryEvent.Type expected = terminal.equals(".") ? RetryEvent.Type.SUCCESS : RetryEvent.Type.STOP;
            check(last.get(0) == expected, "the final event agrees with the terminal signal");
        }
    }

    private static boolean isTerminal(String signal) {
        return signal.equals(".") || signal.startsWith("!");
    }

    private void check(boolean holds, String promise) {
        if (!holds) {
            throw new AssertionError("On " + surface + " it should be that " + promise + ". Signals " + probe.signals()
                    + ", discarded " + probe.discarded() + ", events " + events);
        }
    }

    private Runnable schedule(Runnable action, long nanos) {
        Task task = new Task(action, nanos == WAIT.toNanos(), new AtomicBoolean());
        tasks.add(task);
        return () -> task.over.set(true);
    }

    private Stream<Task> pending(boolean waits) {
        return tasks.stream().filter(task -> task.isWait == waits && !task.over.get());
    }

    /** As on a real scheduler, cancelling does not stop a task that has been picked up. */
    private record Task(Runnable action, boolean isWait, AtomicBoolean over) {
        void fire() {
            if (over.compareAndSet(false, true)) {
                action.run();
            }
        }
    }

    private final class CountedPermit implements Gate.Permit {
        CountedPermit() {
            permitsOut.incrementAndGet();
        }

        @Override
        public void onSuccess(CallContext call) {
            permitsOut.decrementAndGet();
        }

        @Override
        public void onFailure(CallContext call, Throwable failure) {
            permitsOut.decrementAndGet();
        }

        @Override
        public void onIgnored(CallContext call) {
            permitsOut.decrementAndGet();
        }
    }
}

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
import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** One call on a source and timers that are driven by hand, for two threads to race on. */
final class Contest {
    private static final Duration WAIT = ofMillis(1);
    private static final Duration HEDGE_DELAY = ofMillis(2);

    /** The clock is real, so a stream is idle whenever this timer is fired. */
    private static final Duration IDLE_TIMEOUT = Duration.ofNanos(1);

    private final Surface surface;
    private final Kit kit;
    private final Remote source = new Remote();
    private final Remote hook = new Remote();
    private final Collection<Task> tasks = new ConcurrentLinkedQueue<>();
    private final Collection<RetryEvent.Type> events = new ConcurrentLinkedQueue<>();
    private final AtomicInteger permitsOut = new AtomicInteger();
    private final AtomicLong requested = new AtomicLong();
    private final Pacer pacer = Pacer.builder().maxConcurrency(2).build();
    private final Probe probe;
    private volatile boolean cancelled;

    /** The timers that were running when the race began: a later one is not part of it. */
    private final List<Task> timeouts;

    private final List<Task> hedgeTimers;

    /** Where the call stands when the race begins. */
    enum Stage {
        NOTHING_REQUESTED,
        ATTEMPTING,
        HEDGED,
        HEDGE_FAILED,
        FLOWING,
        WAITING,
        KEEPING_A_VALUE,
        IN_BEFORE_RETRY
    }

    /** What the call is fitted with. */
    enum Kit {
        NOTHING,
        /** A listener and, on a transformer, timeouts, a gate and a retry on a value. */
        EVERYTHING,
        /** All of that, with a hedge and a pacer. */
        HEDGE,
        /** All of that, with an idle timeout. */
        IDLE_THEN_RETRY,
        IDLE_THEN_STOP;

        boolean watchesIdleness() {
            return this == IDLE_THEN_RETRY || this == IDLE_THEN_STOP;
        }
    }

    private enum Purpose {
        WAIT,
        HEDGE,
        IDLE,
        TIMEOUT
    }

    Contest(Surface surface, Kit kit, Stage stage) {
        this.surface = surface;
        this.kit = kit;
        requested.set(stage == Stage.NOTHING_REQUESTED ? 0 : 2);
        probe = Probe.untimed(requested.get());
        Setup setup = new Setup(policy()).scheduler(this::schedule);
        if (kit != Kit.NOTHING) {
            setup.retryingOn("pending"::equals);
        }
        surface.retry(source, stage == Stage.IN_BEFORE_RETRY ? setup.beforeRetry(event -> hook) : setup)
                .subscribe(probe);
        switch (stage) {
            case NOTHING_REQUESTED, ATTEMPTING -> {}
            case HEDGED -> fire(Purpose.HEDGE);
            case HEDGE_FAILED -> {
                fire(Purpose.HEDGE);
                hedgesError();
            }
            case FLOWING -> item();
            case WAITING -> error();
            case KEEPING_A_VALUE -> unwantedValue();
            case IN_BEFORE_RETRY -> errorAndRetry();
        }
        timeouts = pending(Purpose.TIMEOUT).toList();
        hedgeTimers = pending(Purpose.HEDGE).toList();
    }

    private RetryPolicy policy() {
        RetryPolicy.Builder policy =
                RetryPolicy.builder().backoff(Backoff.fixed(WAIT)).afterItem(AfterItem.CONTINUE);
        if (kit != Kit.NOTHING) {
            policy.listener(event -> events.add(event.type()));
        }
        if (surface.is(TRANSFORMER) && kit != Kit.NOTHING) {
            policy.attemptTimeout(ofHours(1)).totalTimeout(ofDays(1)).gate(call -> Optional.of(new CountedPermit()));
        }
        if (kit == Kit.HEDGE) {
            policy.hedge(Hedge.after(HEDGE_DELAY))
                    .idempotency(Idempotency.ALWAYS)
                    .pacer(pacer);
        }
        if (kit.watchesIdleness()) {
            policy.idleTimeout(IDLE_TIMEOUT).afterItem(kit == Kit.IDLE_THEN_STOP ? AfterItem.STOP : AfterItem.CONTINUE);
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
        fire(Purpose.WAIT);
    }

    void finalError() {
        source.lines.get(0).fail(new IllegalStateException());
    }

    void hedge() {
        hedgeTimers.get(0).fire();
    }

    void hedgesItem() {
        source.lines.get(1).send("hedge's item");
    }

    void hedgesValue() {
        source.lines.get(1).answer("hedge's value");
    }

    void hedgesError() {
        source.lines.get(1).fail(new IOException());
    }

    void hedgesTimeout() {
        timeouts.get(1).fire();
    }

    void idleAndRetry() {
        fire(Purpose.IDLE);
        timer();
    }

    void timeout() {
        timeouts.get(0).fire();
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
        check(
                probe.signals().stream()
                                .filter(signal -> !isTerminal(signal))
                                .map(item -> item.startsWith("hedge"))
                                .distinct()
                                .count()
                        <= 1,
                "only one of an attempt and its hedge delivers");
        if (!cancelled) {
            timer();
            List<Remote.Line> live =
                    source.lines.stream().filter(Remote.Line::isLive).toList();
            verifyRunning(live);
            live.stream().findFirst().ifPresent(line -> line.answer("last"));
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
        check(source.lines.size() <= (kit == Kit.HEDGE ? 3 : 2), "there is one retry at most, and one hedge");
        if (kit == Kit.HEDGE) {
            verifyPacersSlotsAreFree();
        }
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

    private void verifyRunning(List<Remote.Line> live) {
        live.forEach(this::verifyDemand);
        long unanswered = live.stream().filter(line -> line.sent.isEmpty()).count();
        check(live.size() <= 1 || (kit == Kit.HEDGE && unanswered == 2), "two attempts run only until an item");
        if (surface.is(TRANSFORMER) && kit != Kit.NOTHING) {
            check(pending(Purpose.TIMEOUT).count() == unanswered, "each attempt has one timeout until its first item");
        }
        if (kit.watchesIdleness()) {
            check(pending(Purpose.IDLE).count() == live.size() - unanswered, "one timer watches a flowing stream");
        }
        if (kit == Kit.HEDGE && source.lines.size() == 1 && unanswered == 1) {
            check(pending(Purpose.HEDGE).count() == 1, "an attempt that is wanted gets its hedge");
        }
    }

    private void verifyPacersSlotsAreFree() {
        Remote next = new Remote();
        Setup setup = new Setup(RetryPolicy.builder().pacer(pacer).build()).scheduler(this::schedule);
        surface.retry(next, setup).subscribe(Probe.untimed(1));
        surface.retry(next, setup).subscribe(Probe.untimed(1));
        check(next.lines.size() == 2, "both of the pacer's slots are free");
    }

    private void verifyDemand(Remote.Line line) {
        // Under retryWhen the host does the accounting.
        if (surface.is(TRANSFORMER) && surface.is(STREAM) && surface.is(DEMAND)) {
            int deliveredByOthers = probe.signals().size() - line.sent.size();
            check(line.requested.get() == requested.get() - deliveredByOthers, "the attempt is asked for what is owed");
        } else {
            check(line.requested.get() > 0, "the attempt is asked for its value");
        }
    }

    private void verifyFinalEvent(List<String> terminals) {
        List<RetryEvent.Type> last = events.stream()
                .dropWhile(Set.of(RetryEvent.Type.RETRY, RetryEvent.Type.HEDGE)::contains)
                .toList();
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
        Task task = new Task(action, purposeOf(Duration.ofNanos(nanos)), new AtomicBoolean());
        tasks.add(task);
        return () -> task.over.set(true);
    }

    private static Purpose purposeOf(Duration delay) {
        return Map.of(WAIT, Purpose.WAIT, HEDGE_DELAY, Purpose.HEDGE, IDLE_TIMEOUT, Purpose.IDLE)
                .getOrDefault(delay, Purpose.TIMEOUT);
    }

    private Stream<Task> pending(Purpose purpose) {
        return tasks.stream().filter(task -> task.purpose == purpose && !task.over.get());
    }

    private void fire(Purpose purpose) {
        pending(purpose).findFirst().ifPresent(Task::fire);
    }

    /** As on a real scheduler, cancelling does not stop a task that has been picked up. */
    private record Task(Runnable action, Purpose purpose, AtomicBoolean over) {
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

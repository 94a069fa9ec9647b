package io.github.retryreactive.internal.loop;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An attempt and its hedge. The first success or first item wins, and the other attempt is cancelled.
 *
 * <p>Two attempts and a timer all want the call, which is not thread-safe. So they queue their work, and whichever
 * thread finds the queue idle runs it: nobody waits, and no lock is held while the user's code runs. Only a stream's
 * first item cannot be queued, since more items follow it. It wins by a compare-and-set, which queued work also uses.
 */
final class Race<T> extends Step<T> {
    private final Attempt<T, ?> first;

    private final long delay;
    private final AtomicReference<@Nullable Step<T>> winner = new AtomicReference<>();
    private final Queue<Runnable> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();
    private final AtomicBoolean timerStarted = new AtomicBoolean();
    private final AtomicReference<@Nullable Attempt<T, ?>> unstarted = new AtomicReference<>();
    private volatile @Nullable Attempt<T, ?> hedge;

    /** Whether the call has ended or moved on. Only queued work touches it. */
    private boolean over;

    private final Timer timer = new Timer() {
        @Override
        void onTime() {
            enqueue(Race.this::launchHedge);
        }

        /** A hedge that cannot be had is skipped. */
        @Override
        public void onRefused(Throwable error) {}
    };

    Race(Attempt<T, ?> first, long delay) {
        super(first.loop);
        this.first = first;
        this.delay = delay;
        first.race = this;
    }

    @Override
    void begin() {
        startTimer();
        first.begin();
    }

    private void startTimer() {
        if (first.isWanted() && timerStarted.compareAndSet(false, true)) {
            timer.start(loop, delay);
        }
    }

    private void launchHedge() {
        AttemptRecord record =
                winner.get() == null && first.isOpen() && !loop.isCancelled() ? loop.call.hedge(first.record) : null;
        if (record != null) {
            Attempt<T, ?> second = loop.newAttempt(record);
            second.race = this;
            hedge = second;
            unstarted.set(second);
        }
    }

    @Override
    void onDemand() {
        startTimer();
        forBoth(Attempt::onDemand);
    }

    /** Returns whether a stream's first item makes it the winner. */
    boolean winWithItem(Attempt<T, ?> attempt) {
        if (!winner.compareAndSet(null, attempt)) {
            return false;
        }
        enqueue(() -> {
            if (!over) {
                abandonAllBut(attempt);
                loop.call.onFirstItem(attempt.record);
            }
        });
        return true;
    }

    /**
     * Takes an attempt's outcome.
     *
     * @param ending what to do if this outcome is the call's
     */
    void settle(Attempt<T, ?> attempt, @Nullable T value, @Nullable Throwable failure, Runnable ending) {
        enqueue(() -> {
            Attempt<T, ?> rival = attempt == first ? hedge : first;
            boolean rivalRuns = winner.get() == null && rival != null && !rival.record.hasEnded();
            if (over || (rivalRuns && dropsOut(attempt, failure))) {
                loop.drop(value);
            } else if (winner.compareAndSet(null, attempt) || winner.get() == attempt) {
                over = true;
                abandonAllBut(attempt);
                ending.run();
            } else {
                loop.drop(value);
            }
        });
    }

    /** Returns true, having told the call, if an attempt's end leaves the outcome to the other attempt. */
    private boolean dropsOut(Attempt<T, ?> attempt, @Nullable Throwable failure) {
        if (failure != null) {
            return loop.call.yieldToRival(attempt.record, failure);
        }
        boolean hasNoTimer = attempt.isAbandoned(); // The scheduler refused its timeout.
        if (hasNoTimer) {
            loop.call.onAbandoned(attempt.record);
        }
        return hasNoTimer;
    }

    @Override
    void onCancel() {
        // At once, so that a stream stops even while another thread is running the queue.
        cancelWork();
        enqueue(() -> {
            if (!over) {
                over = true;
                winner.compareAndSet(null, this);
                abandonAllBut(this);
                loop.call.onCancel();
            }
        });
    }

    @Override
    void cancelWork() {
        timer.cancel();
        forBoth(Attempt::stopWork);
    }

    @Override
    void onTimeout() {
        throw new IllegalStateException("Each attempt has its own timeout");
    }

    private void abandonAllBut(Step<T> kept) {
        timer.cancel();
        forBoth(attempt -> {
            if (attempt != kept && !attempt.record.hasEnded()) {
                attempt.stopWork();
                // An attempt that outlasted the delay was slow, even if it is the subscriber who ends it.
                // Left out, the slow answers would vanish and the delay drift down.
                if (timer.isFinished()) {
                    loop.call.noteLatency(attempt.record);
                }
                loop.call.onAbandoned(attempt.record);
            }
        });
    }

    private void forBoth(Consumer<Attempt<T, ?>> action) {
        action.accept(first);
        Attempt<T, ?> second = hedge;
        if (second != null) {
            action.accept(second);
        }
    }

    private void enqueue(Runnable work) {
        queue.add(work);
        if (queued.getAndIncrement() == 0) {
            runQueue();
            // Outside the queue, because a source may block while it is subscribed to.
            Attempt<T, ?> second = unstarted.getAndSet(null);
            if (second != null) {
                loop.runAsSubscriber(second::begin);
            }
        }
    }

    /** Goes on after work that throws, as a subscriber may, so that a late value is still discarded. */
    private void runQueue() {
        try {
            queue.remove().run();
        } finally {
            if (queued.decrementAndGet() > 0) {
                runQueue();
            }
        }
    }
}

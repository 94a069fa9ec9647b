package io.github.retryreactive.internal.limit;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.internal.Nanos;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * A pacer's line: who waits, who is next, and whether the next may start.
 *
 * <p>Nothing is booked ahead. Only the call that is next has a timer for its turn, and it starts by polling, so a change
 * of pace applies at once and the limits count real starts. Every change ends in {@link #afterChange}, which wakes
 * whoever is next if its timer no longer fits. That one rule passes the timer on when a call starts, gives up or is
 * cancelled. First attempts and retries wait in two queues that take turns, so neither starves the other.
 *
 * <p>One lock guards everything, and clocks, random sources and wake-ups run outside it. While the service is healthy
 * and the user has set no limit, an attempt takes no lock and reads no clock.
 */
public final class PacedLine implements Line {
    /** A ticket's verdict while it is in the line. */
    private static final long UNDECIDED = 1;
    /** A ticket's timer when it has been asked to poll. */
    private static final long WOKEN = -1;

    private static final long STALEST_READING = 1_000_000_000;
    private static final AtomicIntegerFieldUpdater<Ticket> ANSWERED =
            AtomicIntegerFieldUpdater.newUpdater(Ticket.class, "answered");

    private final @Nullable StartLimit startLimit;
    private final int maxConcurrency;
    private final int maxWaiting;

    private final Object lock = new Object();
    private final Congestion congestion = new Congestion();
    private final Chain<Ticket> firstAttempts = new Chain<>();
    private final Chain<Ticket> retries = new Chain<>();
    private final LongAdder unanswered = new LongAdder();
    private Timeline clock = Timeline.tolerating(STALEST_READING);
    private long origin;
    private boolean clockRead;
    private long now;
    private int running;
    private boolean retryIsNext;
    private volatile boolean quiet;
    private volatile Pacer.State state = Pacer.State.HEALTHY;

    /** A {@code maxRate} or {@code maxConcurrency} of zero stands for no limit. */
    public PacedLine(int maxRate, long ratePeriod, int maxConcurrency, int maxWaiting) {
        this.startLimit = maxRate == 0 ? null : new StartLimit(maxRate, ratePeriod);
        this.maxConcurrency = maxConcurrency;
        this.maxWaiting = maxWaiting;
        this.quiet = hasNoLimits();
    }

    @Override
    public Turn join(CallContext call, int attempt, int attemptsLeft, long timeLeft, Runnable wake) {
        Ticket ticket = new Ticket(attempt > 1, attemptsLeft, wake);
        if (quiet) {
            unanswered.increment();
            return ticket;
        }
        long reading = call.nanoTime();
        Runnable next;
        synchronized (lock) {
            advanceTo(reading);
            admit(ticket, timeLeft);
            next = afterChange(ticket);
        }
        run(next);
        return ticket;
    }

    @Override
    public @Nullable Turn tryTake(CallContext call) {
        Ticket ticket = new Ticket(true, UNLIMITED_ATTEMPTS, () -> {});
        if (quiet) {
            unanswered.increment();
            return ticket;
        }
        long reading = call.nanoTime();
        synchronized (lock) {
            advanceTo(reading);
            // A hedge is extra load, which a service that is being paced has no room for.
            if (waiting() > 0 || congestion.isPacing() || dueAt(ticket) > now) {
                return null;
            }
            start(ticket);
            return ticket;
        }
    }

    /** Returns the state as of the last call that the line saw. It takes no lock. */
    public Pacer.State state() {
        return state;
    }

    /** Returns a consistent view of the line, as of the last call that it saw. */
    public <T> T status(StatusFactory<T> factory) {
        Pacer.State seen;
        double pace;
        int waiting;
        synchronized (lock) {
            seen = congestion.state(now);
            pace = congestion.perSecond(now);
            waiting = waiting();
        }
        return factory.create(seen, pace, waiting);
    }

    /** The line's own time starts at zero, so that zero can stand for "at once". */
    private void advanceTo(long reading) {
        clock = clock.at(reading);
        if (!clockRead) {
            clockRead = true;
            origin = clock.now;
        }
        now = clock.now - origin;
    }

    private void admit(Ticket ticket, long timeLeft) {
        int ahead = waiting();
        // A retry passes most of the first attempts, so only its own queue is sure to go before it.
        int surelyAhead = queueOf(ticket).size();
        ticket.since = now;
        ticket.deadline = Nanos.plus(now, timeLeft);
        if (ahead == 0) {
            congestion.onIdle(now);
        }
        queueOf(ticket).add(ticket);
        ticket.verdict = UNDECIDED;
        ticket.queued = true;
        if (decide(ticket) <= Turn.GO) {
            return;
        }
        ticket.paced = true;
        if (exceedsRate(ticket, surelyAhead)) {
            leave(ticket, Turn.TOO_LATE);
        } else if (ahead >= maxWaiting) {
            leave(ticket, Turn.LINE_FULL);
        }
    }

    /** Starts the attempt, or turns it away, or says how long it should wait. */
    private long decide(Ticket ticket) {
        if (ticket.verdict != UNDECIDED) {
            return ticket.verdict;
        }
        if (ticket == next() && dueAt(ticket) <= now) {
            leave(ticket, Turn.GO);
            retryIsNext = !ticket.isRetry;
            start(ticket);
            return Turn.GO;
        }
        ticket.timerAt = nextPollAt(ticket);
        if (ticket.timerAt <= now) {
            leave(ticket, Turn.TOO_LATE);
            return Turn.TOO_LATE;
        }
        return ticket.timerAt == Nanos.UNLIMITED ? Turn.UNTIL_WOKEN : ticket.timerAt - now;
    }

    /** Returns when the ticket's turn comes or it must give up, whichever is first. */
    private long nextPollAt(Ticket ticket) {
        if (exceedsRate(ticket, 0)) {
            return now;
        }
        long givesUpAt = congestion.givesUpAt(now, ticket);
        return Math.min(Math.min(ticket.deadline, givesUpAt), ticket == next() ? dueAt(ticket) : Nanos.UNLIMITED);
    }

    /** Returns true if {@code maxRate} alone keeps the ticket from starting before its deadline. */
    private boolean exceedsRate(Ticket ticket, int ahead) {
        return startLimit != null
                && ticket.deadline != Nanos.UNLIMITED
                && startLimit.dueAt(now, ahead) >= ticket.deadline;
    }

    private long dueAt(Ticket ticket) {
        if (maxConcurrency != 0 && running >= maxConcurrency) {
            return Nanos.UNLIMITED;
        }
        long learned = congestion.dueAt(now, ticket, unanswered.sum());
        return startLimit == null ? learned : Math.max(learned, startLimit.dueAt(now, 0));
    }

    private @Nullable Ticket next() {
        // A probe will probably fail, so it falls to a call that has all its attempts left.
        boolean retry = firstAttempts.size() == 0 || (retries.size() > 0 && retryIsNext && !congestion.isProbing());
        return retry ? retries.first() : firstAttempts.first();
    }

    private void start(Ticket ticket) {
        running++;
        unanswered.increment();
        if (startLimit != null) {
            startLimit.onStart(now);
        }
        ticket.paced |= congestion.isPacing();
        ticket.since = now;
        ticket.number = congestion.onStart(now, waiting() > 0);
    }

    private void leave(Ticket ticket, long verdict) {
        queueOf(ticket).remove(ticket);
        ticket.verdict = verdict;
    }

    /** Returns the wake-up that the change calls for, if any. The caller's own ticket is being polled anyway. */
    private @Nullable Runnable afterChange(Ticket own) {
        quiet = hasNoLimits() && waiting() == 0 && congestion.isQuiet(now);
        state = congestion.state(now);
        Ticket next = next();
        if (next == null || next == own || next.timerAt == WOKEN || nextPollAt(next) >= next.timerAt) {
            return null;
        }
        next.timerAt = WOKEN;
        return next.wake;
    }

    private boolean hasNoLimits() {
        return startLimit == null && maxConcurrency == 0;
    }

    private int waiting() {
        return firstAttempts.size() + retries.size();
    }

    private Chain<Ticket> queueOf(Ticket ticket) {
        return ticket.isRetry ? retries : firstAttempts;
    }

    private static void run(@Nullable Runnable wake) {
        if (wake != null) {
            WakeUps.run(wake);
        }
    }

    /** Makes the public snapshot, whose constructor this package cannot reach. */
    public interface StatusFactory<T> {
        T create(Pacer.State state, double pace, int waiting);
    }

    private final class Ticket extends Chain.Link<Ticket> implements Turn {
        final Runnable wake;

        /** False if the attempt started without the lock. Set before the ticket is handed out. */
        boolean queued;

        boolean paced;
        volatile int answered;
        long verdict = GO;
        long number;
        long timerAt;

        Ticket(boolean isRetry, int attemptsLeft, Runnable wake) {
            super(isRetry, attemptsLeft);
            this.wake = wake;
        }

        @Override
        public long poll(CallContext call) {
            if (!queued) {
                return GO;
            }
            long reading = call.nanoTime();
            long answer;
            Runnable next;
            synchronized (lock) {
                advanceTo(reading);
                answer = decide(this);
                next = afterChange(this);
            }
            run(next);
            return answer;
        }

        @Override
        public boolean wasPaced() {
            return paced;
        }

        @Override
        public void onSuccess(CallContext call) {
            if (quiet) {
                markAnswered();
            } else {
                report(call, () -> congestion.onSuccess(now, number, now - since));
            }
        }

        @Override
        public void onPushback(CallContext call, long hint, boolean isRateLimit) {
            report(call, () -> congestion.onPushback(now, number, now - since, hint, isRateLimit));
        }

        @Override
        public void onFailure(CallContext call) {
            double draw = call.random();
            report(call, () -> congestion.onFailure(now, number, now - since, isRetry, draw));
        }

        @Override
        public void onQuota(CallContext call, long remaining, long resetsIn) {
            report(call, () -> {
                markAnswered();
                congestion.onQuota(now, number, remaining, resetsIn);
            });
        }

        @Override
        public void release(CallContext call) {
            if (!queued && number == 0 && (answered != 0 || quiet)) {
                markAnswered();
                return;
            }
            report(call, () -> {
                if (verdict == UNDECIDED) {
                    leave(this, TOO_LATE);
                } else if (number != 0) {
                    running--;
                }
            });
        }

        private void report(CallContext call, Runnable change) {
            long reading = call.nanoTime();
            Runnable next;
            synchronized (lock) {
                advanceTo(reading);
                change.run();
                if (verdict == GO && markAnswered()) {
                    congestion.onNoQuota(now, number);
                }
                next = afterChange(this);
            }
            run(next);
        }

        private boolean markAnswered() {
            if (answered != 0 || !ANSWERED.compareAndSet(this, 0, 1)) {
                return false;
            }
            unanswered.decrement();
            return true;
        }
    }
}

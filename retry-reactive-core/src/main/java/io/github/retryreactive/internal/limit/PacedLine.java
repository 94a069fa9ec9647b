package io.github.retryreactive.internal.limit;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.internal.Nanos;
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
    private final @Nullable RateLimit rateLimit;
    private final int maxConcurrency;
    private final int maxWaiting;

    private final Object lock = new Object();
    private final SteadyClock clock = new SteadyClock();
    private final Congestion congestion = new Congestion();
    private final Chain<Ticket> firstAttempts = new Chain<>();
    private final Chain<Ticket> retries = new Chain<>();
    private final LongAdder unanswered = new LongAdder();
    private long now;
    private int running;
    private boolean retryIsNext;
    private volatile boolean quiet;

    /** A {@code maxRate} or {@code maxConcurrency} of zero stands for no limit. */
    public PacedLine(int maxRate, long ratePeriod, int maxConcurrency, int maxWaiting) {
        this.rateLimit = maxRate == 0 ? null : new RateLimit(maxRate, ratePeriod);
        this.maxConcurrency = maxConcurrency;
        this.maxWaiting = maxWaiting;
        this.quiet = hasNoLimits();
    }

    @Override
    public Turn join(CallContext call, int attempt, long timeLeft, Runnable wake) {
        return join(call, attempt, UNLIMITED_ATTEMPTS, timeLeft, wake);
    }

    public Turn join(CallContext call, int attempt, int attemptsLeft, long timeLeft, Runnable wake) {
        Ticket ticket = new Ticket(attempt > 1, attemptsLeft, wake);
        if (quiet) {
            unanswered.increment();
            return ticket;
        }
        long reading = call.nanoTime();
        Runnable next;
        synchronized (lock) {
            now = clock.advanceTo(reading);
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
            now = clock.advanceTo(reading);
            // A hedge is extra load, which a service that is being paced has no room for.
            if (waiting() > 0 || congestion.isPacing() || dueAt(ticket) > now) {
                return null;
            }
            start(ticket);
            return ticket;
        }
    }

    /** Returns a consistent view of the line, as of the last call that it saw. */
    public <T> T status(StatusFactory<T> factory) {
        Pacer.State state;
        double pace;
        int waiting;
        synchronized (lock) {
            state = congestion.state(now);
            pace = congestion.perSecond(now);
            waiting = waiting();
        }
        return factory.create(state, pace, waiting);
    }

    private void admit(Ticket ticket, long timeLeft) {
        int ahead = waiting();
        // A retry passes most of the first attempts, so only its own queue is sure to go before it.
        int surelyAhead = queueOf(ticket).size();
        ticket.since = now;
        ticket.deadline = Nanos.plus(now, timeLeft);
        if (ahead == 0) {
            congestion.outage.forgetIfIdle(now);
        }
        queueOf(ticket).add(ticket);
        ticket.verdict = UNDECIDED;
        ticket.queued = true;
        if (decide(ticket) <= Turn.GO) {
            return;
        }
        ticket.paced = true;
        if (rateLimit != null && rateLimit.dueAt(now, surelyAhead) > ticket.deadline) {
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
        long earliest = Math.max(congestion.closedUntil(now), rateLimit == null ? 0 : rateLimit.dueAt(now, 0));
        if (earliest > ticket.deadline) {
            return now;
        }
        long givesUpAt = congestion.outage.givesUpAt(now, ticket.since, ticket.deadline, ticket.attemptsLeft);
        return Math.min(Math.min(ticket.deadline, givesUpAt), ticket == next() ? dueAt(ticket) : Nanos.UNLIMITED);
    }

    private long dueAt(Ticket ticket) {
        if (maxConcurrency != 0 && running >= maxConcurrency) {
            return Nanos.UNLIMITED;
        }
        long learned = Math.max(
                congestion.dueAt(unanswered.sum()),
                congestion.outage.dueAt(ticket.since, ticket.deadline, ticket.attemptsLeft, ticket.isRetry));
        return rateLimit == null ? learned : Math.max(learned, rateLimit.dueAt(now, 0));
    }

    private @Nullable Ticket next() {
        // A probe will probably fail, so it falls to a call that has all its attempts left.
        boolean retry = firstAttempts.size() == 0 || (retries.size() > 0 && retryIsNext && !congestion.isProbing());
        return retry ? retries.first() : firstAttempts.first();
    }

    private void start(Ticket ticket) {
        running++;
        unanswered.increment();
        if (rateLimit != null) {
            rateLimit.onStart(now);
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
        quiet = hasNoLimits() && waiting() == 0 && congestion.isQuiet();
        Ticket next = next();
        if (next == null || next == own || next.timerAt == WOKEN || nextPollAt(next) >= next.timerAt) {
            return null;
        }
        next.timerAt = WOKEN;
        return next.wake;
    }

    private boolean hasNoLimits() {
        return rateLimit == null && maxConcurrency == 0;
    }

    private int waiting() {
        return firstAttempts.size() + retries.size();
    }

    private Chain<Ticket> queueOf(Ticket ticket) {
        return ticket.isRetry ? retries : firstAttempts;
    }

    private static void run(@Nullable Runnable wake) {
        if (wake != null) {
            wake.run();
        }
    }

    private static final long UNDECIDED = 1;
    private static final long WOKEN = -1;

    /** Makes the public snapshot, whose constructor this package cannot reach. */
    public interface StatusFactory<T> {
        T create(Pacer.State state, double pace, int waiting);
    }

    private final class Ticket extends Chain.Link<Ticket> implements Turn {
        final boolean isRetry;
        final int attemptsLeft;
        final Runnable wake;

        /** False if the attempt started without the lock. Set before the ticket is handed out. */
        boolean queued;

        boolean paced;
        boolean answered;
        long verdict = GO;
        long number;
        long deadline;
        long timerAt;

        /** When it joined the line, and later when it started. */
        long since;

        Ticket(boolean isRetry, int attemptsLeft, Runnable wake) {
            this.isRetry = isRetry;
            this.attemptsLeft = attemptsLeft;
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
                now = clock.advanceTo(reading);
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
        public void onPushback(CallContext call, long hint) {
            report(call, () -> congestion.onPushback(now, number, now - since, hint));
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
            if (!queued && number == 0 && (answered || quiet)) {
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
                now = clock.advanceTo(reading);
                change.run();
                if (verdict == GO && markAnswered()) {
                    congestion.onNoQuota(now, number);
                }
                next = afterChange(this);
            }
            run(next);
        }

        private boolean markAnswered() {
            if (answered) {
                return false;
            }
            answered = true;
            unanswered.decrement();
            return true;
        }
    }
}

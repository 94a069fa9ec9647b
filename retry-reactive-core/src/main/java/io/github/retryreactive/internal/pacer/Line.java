package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.limit.Timeline;
import io.github.retryreactive.internal.pacer.Turn.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A pacer's line: who waits, who is next, and whether the next may start. It has no timer: a waiting call sets one on its
 * own scheduler, and polls. Thread-safe.
 *
 * <p>Nothing is booked ahead. Only the call that is next has a timer for its turn, and it starts by polling, so a change
 * of pace applies at once and the limits count real starts. Every change ends in {@link #afterChange}, which wakes
 * whoever is next if its timer no longer fits. That one rule passes the timer on when a call starts, gives up or is
 * cancelled. First attempts, retries and the inner calls of running attempts wait in three queues that take turns, so
 * none starves another.
 *
 * <p>The call that is next may never poll, because its scheduler is busy or gone. So the others poll now and then too,
 * and pass a call that is late by more than {@link #GRACE}. It gets its place back when it polls.
 *
 * <p>One lock guards everything, and clocks, random sources and wake-ups run outside it. While the service is healthy
 * and the user has set no limit, an attempt takes no lock and reads no clock.
 */
public final class Line {
    /** Stands for a call that may make any number of attempts. */
    public static final int UNLIMITED_ATTEMPTS = Integer.MAX_VALUE;

    /** How late a call may be for its turn. That is long for a working scheduler, and short for those who wait. */
    public static final long GRACE = 100_000_000;

    /** How long every slot may be held, with nothing starting or ending, before that is worth a warning. */
    private static final long STANDSTILL = 30_000_000_000L;

    /** Layers that are stacked deeper than this allows are taken for a recursion, which must wait its turn. */
    private static final int MOST_HAND_OVERS = 3;

    private static final long STALEST_READING = 1_000_000_000;

    final Congestion congestion = new Congestion();
    final LongAdder unanswered = new LongAdder();

    private final @Nullable StartLimit startLimit;
    private final Slots slots;
    private final int maxWaiting;
    private final Object lock = new Object();
    private final Chain firstAttempts = new Chain();
    private final Chain retries = new Chain();
    private final Chain innerCalls = new Chain();

    private Timeline clock = Timeline.tolerating(STALEST_READING);
    private long origin;
    private boolean clockRead;
    private long now;
    private boolean retryIsNext;
    private boolean retryLeads;
    private boolean innerCallIsNext;
    private int absent;

    /** How many times calls have been passed since the last start. */
    private int passes;

    /** When a slot was last taken or freed, or {@code Nanos.UNLIMITED} once a standstill has been reported. */
    private long movedAt;

    private volatile boolean quiet;
    private volatile Pacer.State state = Pacer.State.HEALTHY;

    /** A {@code maxRate} or {@code maxConcurrency} of zero stands for no limit. */
    public Line(int maxRate, long ratePeriod, int maxConcurrency, int maxWaiting) {
        this.startLimit = maxRate == 0 ? null : new StartLimit(maxRate, ratePeriod);
        this.slots = new Slots(maxConcurrency);
        this.maxWaiting = maxWaiting;
        this.quiet = hasNoLimits();
    }

    /**
     * Joins the line for one attempt. The caller then polls the turn, and in the end releases it, whatever happens.
     *
     * @param attempt the number of the attempt, from 1
     * @param attemptsLeft counts this one; {@link #UNLIMITED_ATTEMPTS} if there is no limit
     * @param timeLeft how long the call may wait, in nanoseconds; {@code Nanos.UNLIMITED} if it has no limit
     * @param wake asks the call to poll again soon. It may be run on any thread and at any time, but not under a lock
     * @param outer the turn of an attempt that this one runs inside, whose slot it borrows
     */
    public Turn join(
            CallContext call,
            int attempt,
            int attemptsLeft,
            long timeLeft,
            Runnable wake,
            @Nullable Turn outer,
            Nesting nesting) {
        Turn turn = new Turn(this, attempt, attemptsLeft, wake);
        if (outer != null) {
            outer.markAnswered(); // The server answers the inner call.
        }
        if (quiet && attempt < Congestion.STARVING_ATTEMPT) {
            unanswered.increment();
        } else {
            update(call, turn, () -> admit(turn, timeLeft, outer, nesting));
        }
        return turn;
    }

    /** Returns a turn that may go at once, for a hedge; or null if an attempt would have to wait. */
    public @Nullable Turn tryTake(CallContext call) {
        Turn turn = new Turn(this, 2, UNLIMITED_ATTEMPTS, () -> {});
        if (quiet) {
            unanswered.increment();
            return turn;
        }
        long reading = call.nanoTime();
        synchronized (lock) {
            advanceTo(reading);
            // A hedge is extra load, which a service that is being paced has no room for.
            if (waiting() > 0 || congestion.isPacing() || dueAt(turn) > now) {
                return null;
            }
            start(turn);
            return turn;
        }
    }

    /** Returns the state as of the last call that the line saw. It takes no lock. */
    public Pacer.State state() {
        return state;
    }

    /** Returns a consistent view of the line, as of the last call that it saw. */
    public <T> T status(StatusFactory<T> factory) {
        synchronized (lock) {
            return factory.create(
                    congestion.state(now), congestion.perSecond(now), congestion.window.size(), waiting() + absent);
        }
    }

    boolean isQuiet() {
        return quiet;
    }

    long now() {
        return now;
    }

    /** Makes a change under the lock, and then wakes the calls that it concerns. */
    long update(CallContext call, Turn own, LongSupplier change) {
        long reading = call.nanoTime();
        List<Runnable> wakeUps = new ArrayList<>(0);
        long answer;
        synchronized (lock) {
            advanceTo(reading);
            passAbsentCalls(own, wakeUps);
            answer = change.getAsLong();
            afterChange(own, wakeUps);
        }
        wakeUps.forEach(WakeUps::run);
        return answer;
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

    private long admit(Turn turn, long timeLeft, @Nullable Turn outer, Nesting nesting) {
        turn.since = now;
        turn.deadline = Nanos.plus(now, timeLeft);
        turn.paced = congestion.isPacing();
        if (outer != null && outer.state == State.STARTED) {
            boolean isFirst = !outer.hasInnerCall;
            outer.hasInnerCall = true;
            slots.borrow(turn, outer);
            if (isFirst && congestion.state(now) != Pacer.State.PAUSED && startsFor(outer, turn, nesting)) {
                return Turn.GO;
            }
        }
        int ahead = waiting();
        if (ahead == 0) {
            congestion.outage.onEmptyLine(now);
        }
        turn.inFlight = ahead < maxWaiting ? unanswered.intValue() : 0;
        turn.queue = turn.borrowsSlot ? innerCalls : turn.isRetry() ? retries : firstAttempts;
        // The queues take turns, so only its own is sure to go before it.
        int surelyAhead = turn.queue.size();
        turn.queue.add(turn);
        turn.state = State.WAITING;
        long answer = decide(turn);
        if (answer > Turn.GO && exceedsRate(turn, surelyAhead)) {
            leave(turn, State.TOO_LATE);
        } else if (answer > Turn.GO && ahead >= maxWaiting) {
            leave(turn, State.LINE_FULL);
        }
        if (turn.state == State.WAITING) {
            turn.timeOuterAttempts();
        }
        return answer;
    }

    /**
     * Starts the first inner call of an attempt that has just had its turn, if the rate allows. Were it to queue again, the
     * outer attempts could take every start and every probe, and time out without sending anything.
     */
    private boolean startsFor(Turn outer, Turn turn, Nesting nesting) {
        if (nesting == Nesting.AT_ONCE && now - outer.since <= GRACE) {
            turn.state = State.STARTED;
            turn.since = outer.since;
            turn.number = outer.number;
            turn.inFlight = outer.inFlight;
            turn.paced = outer.paced;
            turn.lineSkips = outer.lineSkips;
            unanswered.increment();
            return true;
        }
        if (outer.lineSkips >= (nesting == Nesting.LATER ? MOST_HAND_OVERS : 1)) {
            return false;
        }
        if (startLimit != null && nesting == Nesting.LATER) {
            startLimit.takeBack(outer.since);
        }
        if (startLimit != null && startLimit.dueAt(now, 0) > now) {
            return false;
        }
        turn.lineSkips = (byte) (outer.lineSkips + 1);
        start(turn);
        return true;
    }

    /** Starts the attempt, or turns it away, or says how long it should wait. */
    long decide(Turn turn) {
        if (turn.state == State.ABSENT) {
            absent--;
            turn.state = State.WAITING;
            Objects.requireNonNull(turn.queue).addFirst(turn);
        }
        if (turn.state != State.WAITING) {
            return turn.state == State.STARTED
                    ? Turn.GO
                    : turn.state == State.LINE_FULL ? Turn.LINE_FULL : Turn.TOO_LATE;
        }
        if (turn == next() && dueAt(turn) <= now) {
            innerCallIsNext = turn.queue != innerCalls;
            retryIsNext = innerCallIsNext ? !turn.isRetry() : retryIsNext;
            Objects.requireNonNull(turn.queue).remove(turn);
            if (turn.since < now) {
                turn.timeOuterAttempts();
            }
            start(turn);
            return Turn.GO;
        }
        turn.woken = false;
        turn.pollAt = nextPollAt(turn);
        if (turn.pollAt <= now) {
            leave(turn, State.TOO_LATE);
            return Turn.TOO_LATE;
        }
        return turn.pollAt == Nanos.UNLIMITED ? Turn.UNTIL_WOKEN : turn.pollAt - now;
    }

    /** Returns when the turn comes or its call must give up, whichever is first. */
    private long nextPollAt(Turn turn) {
        if (exceedsRate(turn, 0) || congestion.turnsAway(now, turn)) {
            return now;
        }
        return Math.min(turn.deadline, turn == next() ? dueAt(turn) : Nanos.UNLIMITED);
    }

    /** Returns true if {@code maxRate} alone keeps the attempt from starting before its deadline. */
    private boolean exceedsRate(Turn turn, int ahead) {
        return startLimit != null && turn.deadline != Nanos.UNLIMITED && startLimit.dueAt(now, ahead) >= turn.deadline;
    }

    private long dueAt(Turn turn) {
        if (lacksSlot(turn)) {
            return Nanos.UNLIMITED;
        }
        long learned = congestion.dueAt(now, turn, unanswered.intValue());
        return startLimit == null ? learned : Math.max(learned, startLimit.dueAt(now, 0));
    }

    boolean lacksSlot(Turn turn) {
        return slots.areAllHeld() && !turn.borrowsSlot;
    }

    private @Nullable Turn next() {
        if (innerCalls.size() > 0 && (innerCallIsNext || slots.areAllHeld() || innerCalls.size() == waiting())) {
            return innerCalls.first();
        }
        // A probe will probably fail, so it falls to a call that has all its attempts left.
        boolean retry = firstAttempts.size() == 0 || (retries.size() > 0 && retryIsNext && !congestion.isProbing());
        Chain queue = retry ? retries : firstAttempts;
        return congestion.isPacing() ? queue.nextUnderOverload(now) : queue.first();
    }

    /** Only the first attempt after a pause may get through, so first attempts and retries take turns at that too. */
    void onPause() {
        retryLeads = !retryLeads;
        retryIsNext = retryLeads;
    }

    private void start(Turn turn) {
        turn.state = State.STARTED;
        slots.onStart(turn);
        unanswered.increment();
        if (startLimit != null) {
            startLimit.onStart(now);
        }
        turn.paced |= congestion.isPacing();
        turn.since = now;
        turn.inFlight = unanswered.intValue();
        turn.number = congestion.onStart(now, turn.inFlight, waiting() > 0 && !ownLimitBinds());
        movedAt = now;
        passes = 0;
    }

    private boolean ownLimitBinds() {
        return slots.areAllHeld() || (startLimit != null && startLimit.dueAt(now, 0) > now);
    }

    long takeBackStart(Turn turn) {
        if (startLimit != null && turn.sharedStart() == null) {
            startLimit.takeBack(turn.since);
        }
        turn.markAnswered();
        return 0;
    }

    /** Takes a turn out of its queue, or takes back its slot. */
    void leave(Turn turn, State reason) {
        State before = turn.state;
        turn.state = reason;
        if (before == State.WAITING) {
            Objects.requireNonNull(turn.queue).remove(turn);
        } else if (before == State.ABSENT) {
            absent--;
        } else if (before == State.STARTED) {
            movedAt = now;
        } else {
            return;
        }
        Turn borrower = slots.onLeft(turn, before == State.STARTED);
        if (borrower != null) {
            if (borrower.state == State.WAITING) {
                Objects.requireNonNull(borrower.queue).remove(borrower);
                innerCalls.add(borrower);
            }
            borrower.queue = innerCalls;
            borrower.timeOuterAttempts();
        }
    }

    /**
     * Passes the calls that should have taken their turn by now. Many may share a dead scheduler, so each time in a row
     * that this happens, twice as many of those behind are woken to find out which are alive.
     */
    private void passAbsentCalls(Turn own, List<Runnable> wakeUps) {
        int absentBefore = absent;
        Turn next = next();
        for (; next != null && next != own && now - next.pollAt >= GRACE && dueAt(next) <= now; next = next()) {
            Objects.requireNonNull(next.queue).remove(next);
            next.state = State.ABSENT;
            absent++;
            wake(next, wakeUps);
        }
        if (absent > absentBefore) {
            for (long count = 1L << Math.min(passes++, Integer.SIZE); next != null && count > 0; count--) {
                if (next != own) {
                    wake(next, wakeUps);
                }
                next = next.after;
            }
        }
    }

    /** Wakes whoever is next if its timer no longer fits. The caller's own turn is being polled anyway. */
    private void afterChange(Turn own, List<Runnable> wakeUps) {
        quiet = hasNoLimits() && waiting() == 0 && congestion.isQuiet(now);
        state = congestion.state(now);
        Turn next = next();
        if (next != null && next != own && !next.woken && nextPollAt(next) < next.pollAt) {
            wake(next, wakeUps);
        }
    }

    private void wake(Turn turn, List<Runnable> wakeUps) {
        if (!turn.woken) {
            turn.woken = true;
            turn.pollAt = now;
            wakeUps.add(turn.wake);
        }
    }

    /**
     * The call that is next sets a second timer, which a pool gives to another thread. The others check less often the
     * longer the line is and the longer they have waited, so that a long line costs little.
     */
    long recheckIn(Turn turn) {
        synchronized (lock) {
            Turn next = next();
            boolean isBlocked = next == null || next.pollAt == Nanos.UNLIMITED || lacksSlot(next);
            long untilNextIsDue = isBlocked ? 0 : Nanos.between(now, Objects.requireNonNull(next).pollAt);
            if (turn == next && !isBlocked) {
                return Nanos.plus(untilNextIsDue, GRACE / 2);
            }
            long patience = passes > 0 && !isBlocked
                    ? GRACE
                    : Math.max((long) (GRACE * Math.sqrt(waiting())), (now - turn.since) / 2);
            return Nanos.plus(untilNextIsDue, patience);
        }
    }

    boolean findsStandstill(Turn turn) {
        synchronized (lock) {
            boolean found = slots.areAllHeld() && now - Math.max(movedAt, turn.since) >= STANDSTILL;
            movedAt = found ? Nanos.UNLIMITED : movedAt;
            return found;
        }
    }

    private boolean hasNoLimits() {
        return startLimit == null && !slots.isLimited();
    }

    int waiting() {
        return firstAttempts.size() + retries.size() + innerCalls.size();
    }

    /** Makes the public snapshot, whose constructor this package cannot reach. */
    public interface StatusFactory<T> {
        T create(Pacer.State state, double pace, double concurrency, int waiting);
    }
}

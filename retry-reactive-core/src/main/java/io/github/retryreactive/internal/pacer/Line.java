package io.github.retryreactive.internal.pacer;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.limit.Timeline;
import io.github.retryreactive.internal.pacer.Turn.State;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A pacer's line: who waits, who is next, and whether the next may start. It has no timer: a waiting call sets one on its
 * own scheduler, and polls. Thread-safe.
 *
 * <p>Nothing is booked ahead. Only the call that is next has a timer for its turn, and it starts by polling, so a change
 * of pace applies at once and the limits count real starts. Every change ends in {@link #afterChange}, which wakes
 * whoever is next if its timer no longer fits. That one rule passes the timer on when a call starts, gives up or is
 * cancelled. {@link Waiters} says who is next. A {@link Share} that is closed has a next call of its own, whose timer
 * opens it again.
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

    private static final long SOONEST_RECHECK = 1_000_000_000;
    private static final long STALEST_READING = 1_000_000_000;

    /** The share that has all of the limits. */
    public final Share whole;

    /** False if the line keeps only the user's limits, and its congestion control hears of no answer. */
    public final boolean adapts;

    volatile Congestion congestion = new Congestion(0, 0);

    private final Object lock = new Object();

    /** What the change that is being made has to run once it has left the lock. */
    private final List<Runnable> wakeUps = new ArrayList<>();

    private Timeline clock = Timeline.tolerating(STALEST_READING);
    private long origin;
    private boolean clockRead;
    private long now;

    /** How many times calls have been passed since the last start. */
    private int passes;

    private volatile boolean quiet;
    private volatile Pacer.State state = Pacer.State.HEALTHY;

    public Line(Limits limits, boolean adapts) {
        this.whole = new Share(this, limits, 1, null);
        this.adapts = adapts;
        this.quiet = limits.holdNothingBack();
    }

    /**
     * Joins the line for one attempt. The caller then polls the turn, and in the end releases it, whatever happens.
     *
     * @param timeLeft how long the call may wait, in nanoseconds; {@code Nanos.UNLIMITED} if it has no limit
     * @param outer the turn of an attempt that this one runs inside, whose slot it borrows
     */
    public Turn join(CallContext call, Turn turn, long timeLeft, @Nullable Turn outer, Nesting nesting) {
        if (outer != null) {
            outer.markAnswered(); // The server answers the inner call.
        }
        if (quiet && turn.attempt < Congestion.STARVING_ATTEMPT) {
            turn.countUnanswered(1);
        } else {
            update(call, turn, () -> admit(turn, timeLeft, outer, nesting));
        }
        return turn;
    }

    /** Starts a hedge and returns true, unless it would have to wait. */
    boolean tryStart(CallContext call, Turn hedge) {
        if (quiet) {
            hedge.countUnanswered(1);
            return true;
        }
        update(call, hedge, () -> {
            // A hedge is extra load, which a service that is being paced has no room for.
            if (next() == null
                    && !congestion.isPacing()
                    && whole.dueAt(now, hedge) <= now
                    && hedge.share.admitsAtOnce(now, hedge)) {
                start(hedge);
            }
            return 0;
        });
        return hedge.state == State.STARTED;
    }

    /** Returns the state as of the last call that the line saw. It takes no lock. */
    public Pacer.State state() {
        return state;
    }

    /** Returns a consistent view of the line, as of the last call that it saw, with the calls that wait for one share. */
    public <T> T status(Share share, StatusFactory<T> factory) {
        synchronized (lock) {
            int waiting = share.waiters.size() + share.waiters.absent();
            return factory.create(congestion.state(now), congestion.perSecond(now), congestion.window.size(), waiting);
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
        List<Runnable> due;
        long answer;
        synchronized (lock) {
            advanceTo(reading);
            reviewShares(own);
            passAbsentCalls(own);
            answer = change.getAsLong();
            afterChange(own);
            due = takeWakeUps();
        }
        due.forEach(WakeUps::run);
        return answer;
    }

    /** Calls that wait or run keep their places. The line's own time goes on from the next reading, whichever clock gives it. */
    void reset(Share share) {
        Turn nobody = new Turn(share, this, OptionalLong.empty(), 1, 1, () -> {}, null);
        List<Runnable> due;
        synchronized (lock) {
            congestion = congestion.afresh();
            clock = Timeline.tolerating(STALEST_READING);
            clockRead = false;
            for (Share level = share; level != null; level = level.parent) {
                level.forgetStarts();
            }
            afterChange(nobody);
            due = takeWakeUps();
        }
        due.forEach(WakeUps::run);
    }

    private List<Runnable> takeWakeUps() {
        List<Runnable> due = wakeUps.isEmpty() ? Collections.emptyList() : new ArrayList<>(wakeUps);
        wakeUps.clear();
        return due;
    }

    /** The line's own time starts at zero, so that zero can stand for "at once". */
    private void advanceTo(long reading) {
        clock = clock.at(reading);
        if (!clockRead) {
            clockRead = true;
            origin = clock.now - now;
        }
        now = clock.now - origin;
    }

    private long admit(Turn turn, long timeLeft, @Nullable Turn outer, Nesting nesting) {
        Allowance mostCost = turn.share.limits.cost;
        if (mostCost != null && turn.cost > mostCost.amount) {
            turn.state = State.TOO_COSTLY;
            return Turn.TOO_COSTLY;
        }
        turn.since = now;
        turn.deadline = Nanos.plus(now, timeLeft);
        turn.paced = congestion.isPacing();
        if (outer != null && outer.state == State.STARTED) {
            boolean isFirst = !outer.hasInnerCall;
            outer.hasInnerCall = true;
            Slots.borrow(turn, outer);
            if (isFirst && congestion.state(now) != Pacer.State.PAUSED && startsFor(outer, turn, nesting)) {
                return Turn.GO;
            }
        }
        if (waiting() == 0) {
            congestion.outage.onEmptyLine(now);
        }
        boolean isFull = turn.share.isFull();
        turn.inFlight = isFull ? 0 : whole.unanswered.intValue();
        int surelyAhead = turn.share.waiters.add(turn, false);
        turn.state = State.WAITING;
        long answer = decide(turn);
        if (answer > Turn.GO && exceedsRate(turn, surelyAhead)) {
            leave(turn, State.TOO_LATE);
        } else if (answer > Turn.GO && isFull) {
            leave(turn, State.LINE_FULL);
        }
        if (turn.state == State.WAITING) {
            turn.timeOuterAttempts();
        }
        return answer;
    }

    /**
     * Starts the first inner call of an attempt that has just had its turn, if the limits allow. Were it to queue again, the
     * outer attempts could take every start and every probe, and time out without sending anything.
     */
    private boolean startsFor(Turn outer, Turn turn, Nesting nesting) {
        boolean isOneStart = nesting == Nesting.AT_ONCE && now - outer.since <= GRACE;
        if (!isOneStart && outer.lineSkips >= (nesting == Nesting.LATER ? MOST_HAND_OVERS : 1)) {
            return false;
        }
        boolean replacesOuter = isOneStart || nesting == Nesting.LATER;
        if (replacesOuter) {
            takeBack(outer); // The inner call's time, cost and share are what counts.
        }
        if (nesting == Nesting.LATER) {
            congestion.reported.onNothingSent(now);
        }
        if (turn.share.roomAt(now, turn, 0) > now
                || ((!replacesOuter || turn.cost > outer.cost) && congestion.reported.tokensDueAt(turn) > now)
                || (turn.share != outer.share && !turn.share.admitsAtOnce(now, turn))) {
            return false;
        }
        if (isOneStart) {
            count(turn);
            turn.number = outer.number;
            turn.inFlight = outer.inFlight;
            turn.paced = outer.paced;
            turn.lineSkips = outer.lineSkips;
        } else {
            start(turn);
            turn.lineSkips = (byte) (outer.lineSkips + 1);
        }
        return true;
    }

    /** Starts the attempt, or turns it away, or says how long it should wait. */
    long decide(Turn turn) {
        if (turn.state == State.ABSENT) {
            turn.share.waiters.countAbsent(-1);
            turn.state = State.WAITING;
            turn.share.waiters.add(turn, true);
        }
        if (turn.state != State.WAITING) {
            return switch (turn.state) {
                case STARTED -> Turn.GO;
                case LINE_FULL -> Turn.LINE_FULL;
                case TOO_COSTLY -> Turn.TOO_COSTLY;
                default -> Turn.TOO_LATE;
            };
        }
        reviewShares(turn);
        if (turn == next() && whole.dueAt(now, turn) <= now) {
            turn.share.waiters.onTurn(turn);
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

    /** Returns when the turn comes, its share opens or its call must give up, whichever is first. */
    private long nextPollAt(Turn turn) {
        if (exceedsRate(turn, 0) || congestion.turnsAway(now, turn)) {
            return now;
        }
        Share awaited = turn.share.awaited();
        return Math.min(turn.deadline, turn == awaited.waiters.next() ? awaited.dueAt(now, turn) : Nanos.UNLIMITED);
    }

    /** Returns true if the user's limits on rate and cost alone keep the attempt from starting before its deadline. */
    private boolean exceedsRate(Turn turn, int ahead) {
        return turn.deadline != Nanos.UNLIMITED && turn.share.roomAt(now, turn, ahead) >= turn.deadline;
    }

    private @Nullable Turn next() {
        return whole.waiters.next();
    }

    private void start(Turn turn) {
        count(turn);
        turn.paced |= congestion.isPacing();
        turn.inFlight = whole.unanswered.intValue();
        boolean othersWait = waiting() > 0 && !turn.share.hasNoFreeSlot() && turn.share.roomAt(now, turn, 0) <= now;
        turn.number = congestion.onStart(now, turn.inFlight, othersWait);
        passes = 0;
    }

    /** Counts an attempt against the limits. */
    private void count(Turn turn) {
        turn.state = State.STARTED;
        turn.since = now;
        Slots.onStart(turn);
        turn.countUnanswered(1);
        turn.share.onStart(now, turn);
        turn.spentAtStart = congestion.reported.spend(now, turn.cost);
    }

    /** Gives an attempt's start and its cost back to the limits. */
    private void takeBack(Turn turn) {
        turn.share.takeBack(turn);
        congestion.reported.spend(now, -turn.cost);
    }

    long takeBackStart(Turn turn) {
        if (turn.sharedStart() == null) {
            takeBack(turn);
            congestion.reported.onNothingSent(now);
        }
        turn.markAnswered();
        return 0;
    }

    /** Takes a turn out of its queue, or takes back its slot. */
    void leave(Turn turn, State reason) {
        State before = turn.state;
        turn.state = reason;
        if (before == State.WAITING) {
            turn.share.waiters.remove(turn);
        } else if (before == State.ABSENT) {
            turn.share.waiters.countAbsent(-1);
        } else if (before == State.STARTED) {
            turn.share.onEnd(now);
        } else {
            return;
        }
        Turn borrower = Slots.onLeft(turn, before == State.STARTED);
        if (borrower != null) {
            if (borrower.state == State.WAITING) {
                borrower.share.waiters.remove(borrower);
                borrower.share.waiters.add(borrower, false);
                review(borrower.share, turn);
            }
            borrower.timeOuterAttempts();
        }
    }

    /**
     * Opens or closes the shares of the call that makes a change, and then closes any whose call is next but may not start.
     * No other share is looked at, so a change takes constant time on average.
     */
    private void reviewShares(Turn own) {
        review(own.share, own);
        Turn reviewed = null;
        for (Turn next = next(); next != null && next.share != whole && next != reviewed; next = next()) {
            review(next.share, own);
            reviewed = next;
        }
    }

    private void review(Share lowest, Turn own) {
        for (Share share = lowest; share.parent != null; share = share.parent) {
            Turn first = share.waiters.next();
            share.waiters.setOpen(first != null && share.dueAt(now, first) <= now);
            if (!share.waiters.isOpen()) {
                wakeIfDueSooner(first, own);
            }
        }
    }

    /**
     * Passes the calls that should have taken their turn by now. That ends their policy's turn, or its new calls could keep
     * the others waiting for ever.
     */
    private void passAbsentCalls(Turn own) {
        Turn passed = null;
        for (Turn next = next(); next != null && next != own && isLate(next); next = next()) {
            next.share.waiters.remove(next);
            next.share.waiters.countAbsent(1);
            next.state = State.ABSENT;
            wake(next);
            review(next.share, own);
            reviewShares(own);
            passed = next;
        }
        if (passed != null) {
            Lane lane = passed.share.waiters.laneOf(passed);
            wakeToFindWhoIsAlive(whole.waiters, passes++, own);
            wakeToFindWhoIsAlive(lane, lane.passes++, own);
            passed.share.waiters.sendToBack(lane);
            review(passed.share, own);
            reviewShares(own);
        }
    }

    /** Many calls may share a dead scheduler, so each time in a row that some are passed, twice as many are woken. */
    private void wakeToFindWhoIsAlive(RoundRobin.Member calls, int earlierPasses, Turn own) {
        long[] left = {1L << Math.min(earlierPasses, Integer.SIZE)};
        calls.visit(turn -> {
            if (turn != own) {
                wake(turn);
            }
            return --left[0] > 0;
        });
    }

    private boolean isLate(Turn next) {
        return now - next.pollAt >= GRACE && whole.dueAt(now, next) <= now;
    }

    private void afterChange(Turn own) {
        quiet = whole.limits.holdNothingBack() && waiting() == 0 && congestion.isQuiet(now);
        state = congestion.state(now);
        reviewShares(own);
        wakeIfDueSooner(next(), own);
    }

    /** Wakes a call if its timer no longer fits. The caller's own turn is being polled anyway. */
    private void wakeIfDueSooner(@Nullable Turn turn, Turn own) {
        if (turn != null && turn != own && !turn.woken && nextPollAt(turn) < turn.pollAt) {
            wake(turn);
        }
    }

    private void wake(Turn turn) {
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
            Share awaited = turn.share.awaited();
            Turn next = awaited.waiters.next();
            boolean isBlocked = next == null || next.pollAt == Nanos.UNLIMITED || next.lacksSlot();
            long untilNextIsDue = isBlocked ? 0 : Nanos.between(now, Objects.requireNonNull(next).pollAt);
            if (awaited != whole || (next != null && next.cost > 1)) {
                // Such a wait can be cut short by a change that wakes nobody here, such as another share's answer.
                untilNextIsDue = Math.min(untilNextIsDue, Math.max(SOONEST_RECHECK, (now - turn.since) / 2));
            }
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
            Share full = turn.share.nearestWithoutSlot();
            if (full == null || now - Math.max(full.movedAt, turn.since) < STANDSTILL) {
                return false;
            }
            full.movedAt = Nanos.UNLIMITED;
            return true;
        }
    }

    int waiting() {
        return whole.waiters.size();
    }

    /** Makes the public snapshot, whose constructor this package cannot reach. */
    public interface StatusFactory<T> {
        T create(Pacer.State state, double pace, double concurrency, int waiting);
    }
}

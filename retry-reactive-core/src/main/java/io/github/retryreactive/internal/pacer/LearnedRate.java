package io.github.retryreactive.internal.pacer;

/**
 * The pace that a service accepts, learned from one kind of bad answer. Not thread-safe.
 *
 * <p>The pace begins low and <em>climbs</em> with every success, as in TCP's slow start, until an answer is bad. That
 * ends a <em>round</em>, and the pace is cut towards what the service delivered in the last few rounds. Answers to
 * attempts from earlier rounds say nothing new, so a burst of refusals makes one cut. The pace then returns slowly to
 * the rate that was refused, and speeds up beyond it. When callers use only a small part of the pace, it is switched off.
 *
 * <p>Two cases are not about the pace. If a round accepted nothing, the service is <em>closed</em>, so the pace stays
 * and single attempts test the service at growing gaps. And if cuts have taken the pace far below what the service has
 * proved that it can deliver, the bad answers may be strays that come at any pace. So the pace climbs again in
 * <em>doubt</em>, which means that only a run of bad answers cuts it.
 *
 * <p>The constants were chosen on {@code lab/simulate gauntlet}, with its listed services and with random ones.
 */
final class LearnedRate {
    private static final double SECOND = 1e9;
    private static final double FIRST_RATE = 100;
    private static final double SLOWEST = 1 / 3600.0;
    private static final double FASTEST = 1e7;

    /** Timers run late. An attempt may make up this much of it, or no pace above 1,000 a second could be kept. */
    private static final long TIMER_SLACK = 2_000_000;

    /** A success adds at most this share of the pace... */
    private static final double CLIMB = 0.1;
    /** ...and at most this many attempts in flight, so that the pace cannot outrun slow answers. */
    private static final double CLIMB_IN_FLIGHT = 0.45;

    private static final double GENTLEST_CUT = 0.97;
    private static final double DEEPEST_CUT = 0.25;
    /** How far a cut goes towards the delivered rate, on a log scale. That rate is too low if pauses wasted time. */
    private static final double TRUST = 0.25;
    /** The weight that earlier rounds keep in the delivered rate. */
    private static final double RECENT_FADE = 0.6;

    /** The way back to a refused rate takes this many successes, round trips and pauses, whichever is longest. */
    private static final double SUCCESSES_TO_RETURN = 50;

    private static final double TRIPS_TO_RETURN = 16;
    /** Beyond a refused rate, the pace grows by e to this power in the time that the way back took. */
    private static final double BOLDNESS = 1;

    /** The share of the proven rate below which the cuts are doubted. */
    private static final double PROVEN_FADE = 0.4;

    /** The pace is switched off when it is this many times what callers use. */
    private static final double UNUSED = 4;

    private static final long LONGEST_GUESS = 300_000_000_000L;

    private final Noise noise;
    private final PauseCost pauseCost = new PauseCost();

    private boolean on;
    private double rate;
    private long slot;
    private long lastStart;
    private long lastStartAt;
    private double usedGap;
    private double usualLatency;

    private long startsBeforeRound;
    private int strays;
    private long cutAt;
    private long pausedUntil;
    private double recentAccepted;
    private double recentTime;

    private boolean climbing;
    private double refusedRate;
    private double cut;
    private double timeToReturn;
    private double progress;
    private long grownAt;

    private boolean closed;
    private long testedAt;
    private long guess;
    private long refusalLatency;

    private boolean doubting;
    private double proven;
    private boolean limitHints;

    LearnedRate(Noise noise) {
        this.noise = noise;
    }

    boolean isOn() {
        return on;
    }

    boolean isQuiet() {
        return !on && noise.isQuiet();
    }

    boolean isClosed() {
        return on && closed;
    }

    double perSecond() {
        return on ? rate : Double.POSITIVE_INFINITY;
    }

    /** Returns when the next attempt may start, for a call that waits at most this long for a test of a closed service. */
    long dueAt(long longestGuess) {
        return on ? Math.max(slot + gap(), closed ? testedAt + Math.min(guess, longestGuess) : 0) : 0;
    }

    /** Returns when a closed service is next tested, at the latest. */
    long testDueAt() {
        return isClosed() ? testedAt + guess : 0;
    }

    /** Returns true if the attempt is of this round, so that its answer says something new. */
    boolean isNews(long number) {
        return !on || number > startsBeforeRound;
    }

    void onStart(long now, long number, boolean othersWait) {
        lastStart = number;
        if (!on) {
            return;
        }
        if (lastStartAt >= pausedUntil && !closed) {
            usedGap += (Math.min((double) (now - lastStartAt), 2 * UNUSED * gap()) - usedGap) / 16;
        }
        lastStartAt = now;
        slot = Math.max(Math.min(slot + gap(), now), now - TIMER_SLACK);
        if (closed && number == startsBeforeRound + 1) {
            // The others wait until a refusal of this test would have come.
            slot = now + 2 * refusalLatency;
        }
        on = othersWait || closed || usedGap < UNUSED * gap();
    }

    void onSuccess(long now, long number, long latency) {
        if (!on || doubting || limitHints) {
            noise.onSuccess();
        }
        if (!on || !isNews(number)) {
            return;
        }
        closed = false;
        usualLatency += (latency - usualLatency) / (usualLatency == 0 ? 1 : 8);
        double grown = rate + Math.min(CLIMB * rate, CLIMB_IN_FLIGHT * SECOND / Math.max(1, usualLatency));
        if (!climbing) {
            progress += Math.min(1 / SUCCESSES_TO_RETURN, Math.max(0, now - grownAt) / timeToReturn);
            grownAt = Math.max(now, grownAt);
            double factor = progress < 1 ? Math.pow(cut, 1 - progress) : Math.exp(BOLDNESS * (progress - 1));
            grown = Math.min(grown, refusedRate * factor);
        }
        rate = Math.min(FASTEST, Math.max(rate, grown));
    }

    /** Counts a bad answer while no pace is set, and returns true if it is time to set one. */
    boolean isCongested() {
        return noise.isExceededByOneMore();
    }

    /** Sets a pace. A doubt that nothing has settled outlasts the time without one. */
    void begin(long now, long pause, boolean inDoubt) {
        on = true;
        climbing = true;
        closed = false;
        doubting |= inDoubt;
        rate = FIRST_RATE;
        usedGap = (double) gap();
        slot = now;
        cutAt = now;
        guess = 0;
        usualLatency = 0;
        recentAccepted = 0;
        recentTime = 0;
        proven = 0;
        newRound(now, pause);
    }

    /** Goes on after an outage, at the pace from before it. */
    void resume(long now) {
        slot = now - gap();
        closed = false;
        newRound(now, 0);
        // The probe that ended the outage was accepted, though it started before this round.
        strays = -1;
    }

    /** Takes in a bad answer while a pace is set. The caller keeps the pause that the answer asked for. */
    void onBadAnswer(long now, long number, long latency, long pause) {
        if (!isNews(number)) {
            return;
        }
        // If the limit comes with hints, a refusal without one is probably from something else.
        boolean mayBeStray = doubting || (limitHints && pause == 0);
        if (mayBeStray && !closed && !noise.isExceededByOneMore()) {
            strays++;
            pausedUntil = Math.max(pausedUntil, now + pause);
            return;
        }
        long accepted = number - startsBeforeRound - 1 - strays;
        closed = accepted <= 0;
        if (closed) {
            testedAt = now;
            refusalLatency = Math.min(latency, LONGEST_GUESS);
            guess = pause > 0 ? 0 : Math.min(Math.max(2 * guess, Math.max(gap(), latency)), LONGEST_GUESS);
        } else {
            guess = 0;
            double pausesToReturn = pauseCost.onRound(accepted, now - cutAt, Math.max(0, pausedUntil - cutAt));
            cut(now, accepted);
            timeToReturn = 1 + Math.max(pausesToReturn * pause, TRIPS_TO_RETURN * latency);
        }
        newRound(now, pause);
    }

    private void cut(long now, long accepted) {
        recentAccepted = recentAccepted * RECENT_FADE + accepted;
        recentTime = recentTime * RECENT_FADE + (now - cutAt);
        cutAt = now;
        double delivered = recentAccepted * SECOND / (1 + recentTime);
        double refused = Math.min(rate, SECOND / usedGap);
        refusedRate = refused;
        cut = Math.max(DEEPEST_CUT, Math.min(GENTLEST_CUT, Math.pow(delivered / refused, TRUST)));
        rate = Math.max(SLOWEST, refused * cut);
        progress = 0;
        // A cut in doubt has settled the doubt: the limit is real, and lower than it was.
        proven = doubting ? proven * PROVEN_FADE : Math.max(proven, delivered);
        doubting = !doubting && rate < proven * PROVEN_FADE;
        climbing = doubting;
    }

    private void newRound(long now, long pause) {
        limitHints = pause > 0;
        startsBeforeRound = lastStart;
        strays = 0;
        pausedUntil = Math.max(pausedUntil, now + pause);
        grownAt = pausedUntil;
    }

    private long gap() {
        return (long) (SECOND / rate);
    }
}

package io.github.retryreactive.internal.limit;

/** The pace that a service accepts, learned from one kind of bad answer. Not thread-safe. */
final class LearnedRate {
    private static final double SECOND = 1e9;
    private static final double SLOWEST = 1 / 3600.0;
    private static final double FASTEST = 1e7;
    private static final long TIMER_SLACK = 2_000_000;
    private static final long LONGEST_GUESS = 60_000_000_000L;

    private static final double START_GROWTH = 0.2;
    private static final double GENTLEST_CUT = 0.9;
    private static final double DEEPEST_CUT = 0.5;
    private static final double SHORT_ROUND = 5;
    private static final double SUCCESSES_TO_RETURN = 25;
    private static final double PAUSES_TO_RETURN = 5;
    private static final double TRIPS_TO_RETURN = 20;
    private static final double BOLDNESS = 0.3;
    private static final double GUESS = 0.7;
    private static final double UNUSED = 4;

    private final double firstRate;
    private final Noise noise;

    private boolean on;
    private boolean starting;
    private double rate;
    private double spacing;
    private long slot;
    private long pausedUntil;

    private long lastStart;
    private long startsAtCut;
    private int ignored;
    private long cutAt;
    private boolean blocked;
    private long trip;
    private double refusedRate;
    private double depth;
    private double timeToReturn;
    private double progress;
    private long grownAt;

    LearnedRate(double firstRate, Noise noise) {
        this.firstRate = firstRate;
        this.noise = noise;
    }

    boolean isOn() {
        return on;
    }

    boolean isQuiet() {
        return !on && noise.isQuiet();
    }

    boolean isBlocked() {
        return on && blocked;
    }

    double perSecond() {
        return on ? rate : Double.POSITIVE_INFINITY;
    }

    long dueAt() {
        return on ? Math.max(pausedUntil, slot + gap()) : 0;
    }

    /** Returns true if the attempt started after the last cut, so that its answer says something new. */
    boolean isNews(long number) {
        return !on || number > startsAtCut;
    }

    void onStart(long now, long number, boolean othersWait) {
        lastStart = number;
        if (!on) {
            return;
        }
        if (now >= pausedUntil && slot >= pausedUntil) {
            spacing += (Math.min(now - slot, 2 * UNUSED * gap()) - spacing) / 16;
        }
        slot = Math.max(dueAt(), now - TIMER_SLACK);
        if (blocked && number == startsAtCut + 1) {
            pausedUntil = now + Math.min(2 * trip, LONGEST_GUESS);
        }
        on = othersWait || spacing < UNUSED * gap();
    }

    void onSuccess(long now, long number, long latency) {
        noise.onSuccess(on);
        if (!on || number <= startsAtCut) {
            return;
        }
        blocked = false;
        double fastest = rate + Math.min(START_GROWTH * rate, SECOND / Math.max(1, latency));
        if (!starting) {
            progress += Math.min(1 / SUCCESSES_TO_RETURN, Math.max(0, now - grownAt) / timeToReturn);
            grownAt = Math.max(now, grownAt);
            double beyond = progress - 1;
            fastest = Math.min(fastest, refusedRate * Math.exp((beyond < 0 ? -depth : BOLDNESS) * beyond * beyond));
        }
        rate = Math.min(FASTEST, Math.max(rate, fastest));
    }

    /** Counts a bad answer while no pace is set, and returns true if it is time to set one. */
    boolean isCongested() {
        return noise.onBadAnswer(false);
    }

    void begin(long now, long pause) {
        on = true;
        starting = true;
        blocked = false;
        rate = firstRate;
        spacing = gap();
        slot = now;
        cutAt = now;
        noise.startReview(now);
        newRound(now, pause);
    }

    void resume(long now) {
        slot = now - gap();
        blocked = false;
        cutAt = now;
        noise.startReview(now);
        newRound(now, 0);
    }

    void onBadAnswer(long now, long number, long latency, long hint) {
        if (number <= startsAtCut) {
            return;
        }
        if (!noise.onBadAnswer(true) && !blocked) {
            ignored++;
            pausedUntil = Math.max(pausedUntil, now + hint);
            return;
        }
        trip = latency;
        long accepted = number - startsAtCut - 1 - ignored;
        blocked = accepted <= 0;
        if (blocked) {
            newRound(now, hint > 0 ? hint : Math.min((long) (GUESS * (now - cutAt)), LONGEST_GUESS));
            return;
        }
        refusedRate = Math.min(rate, 2 * SECOND / spacing);
        double delivered = Math.max(accepted * SECOND / Math.max(1, now - cutAt), 0);
        double deepest = DEEPEST_CUT + (GENTLEST_CUT - DEEPEST_CUT) * accepted / (accepted + SHORT_ROUND);
        double cut = Math.max(deepest, Math.min(GENTLEST_CUT, delivered / refusedRate));
        depth = -Math.log(cut);
        rate = Math.max(SLOWEST, refusedRate * cut);
        timeToReturn = 1 + Math.max(PAUSES_TO_RETURN * hint, TRIPS_TO_RETURN * latency);
        progress = 0;
        cutAt = now;
        starting = noise.cutsWereInVain(now);
        newRound(now, hint);
    }

    private void newRound(long now, long pause) {
        noise.settle();
        startsAtCut = lastStart;
        ignored = 0;
        pausedUntil = Math.max(pausedUntil, now + pause);
        grownAt = pausedUntil;
    }

    private long gap() {
        return (long) (SECOND / rate);
    }
}

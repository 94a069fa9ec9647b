package io.github.retryreactive.simulator.replicas;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.function.ToDoubleFunction;

/**
 * What a run came to, or the mean of several runs. Times are in seconds.
 *
 * @param latency the mean over the calls that ended, whether or not they succeeded
 * @param duration the time at which the last of them ended
 * @param servedByFirst the successes at the first replica
 */
record Outcome(int calls, double succeeded, double requests, double latency, double duration, double servedByFirst) {

    /** Plays several runs, whose seeds follow from the given one. */
    static Outcome meanOf(int runs, long seed, LongFunction<Outcome> play) {
        List<Outcome> all =
                new SplittableRandom(seed).longs(runs).mapToObj(play).toList();
        return new Outcome(
                all.get(0).calls,
                mean(all, Outcome::succeeded),
                mean(all, Outcome::requests),
                mean(all, Outcome::latency),
                mean(all, Outcome::duration),
                mean(all, Outcome::servedByFirst));
    }

    /** Includes the calls that never ended. */
    double lost() {
        return calls - succeeded;
    }

    double requestsPerCall() {
        return requests / calls;
    }

    private static double mean(List<Outcome> all, ToDoubleFunction<Outcome> figure) {
        return all.stream().mapToDouble(figure).average().orElseThrow();
    }
}

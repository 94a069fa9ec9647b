package io.github.retryreactive.simulator.share;

import static io.github.retryreactive.simulator.engine.Luck.MEAN_OVER_MEDIAN;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.gauntlet.Limiter;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * A service, what its pacer is told, and the calls that share it.
 *
 * @param share what the batch may use of the pacer
 * @param perSecond the cost that the batch could get done in a second, beside the people and within its share
 * @param burst the cost that it could start at once
 */
record Scenario(
        String name,
        Supplier<Server> server,
        Pacer.Builder pacer,
        double share,
        double perSecond,
        double burst,
        Calls calls) {

    /**
     * The two kinds of caller.
     *
     * @param open how many calls the batch keeps open
     * @param gap the seconds from one person's call to the next
     * @param peopleUntil the second at which people stop calling, or zero if they go on until the batch is done
     */
    record Calls(
            Supplier<RetryPolicy.Builder> batch,
            int count,
            int open,
            ToLongFunction<Random> cost,
            Supplier<RetryPolicy.Builder> people,
            long personsCost,
            double gap,
            double peopleUntil) {

        static Calls plain(int count) {
            return new Calls(RetryPolicy::bulk, count, 256, luck -> 1, RetryPolicy::interactive, 1, 2, 0);
        }

        /** One in five of the batch's calls is expensive. */
        static Calls inTokens(double gap) {
            ToLongFunction<Random> cost = luck -> luck.nextInt(5) == 0 ? 24_000 : 1_000;
            return new Calls(RetryPolicy::bulk, 1_000, 256, cost, RetryPolicy::interactive, 1_000, gap, 0);
        }

        /** Dialogue's {@code steady_vs_bursty_client}, with its retries. */
        static Calls steadyAndBursty() {
            Supplier<RetryPolicy.Builder> policy =
                    () -> RetryPolicy.builder().maxAttempts(5).backoff(Backoff.fullJitter(ofMillis(250), ofSeconds(4)));
            return new Calls(policy, 10_000, 10_000, luck -> 1, policy, 1, 1, 60);
        }
    }

    static List<Scenario> listed() {
        Pacer.Builder unknown = Pacer.builder();
        Supplier<Server> tenASecond = () -> Server.behind(Limiter.slidingLog(10, 1, false), 0.2);
        Supplier<Server> bucket = () -> Server.behind(Limiter.bucket(time -> 20 * time, 20), 0.2);
        Supplier<Server> window = () -> Server.behind(Limiter.fixedWindow(20, 1), 0.2);
        Supplier<Server> fourAtOnce = () -> Server.behind(Limiter.atOnce(4), 0.2);
        Supplier<Server> minute = () -> Server.behind(Limiter.slidingLog(600, 60, false), 0.2);
        Supplier<Server> minuteWindow = () -> Server.behind(Limiter.fixedWindow(600, 60), 0.2);
        Supplier<Server> tokens = () -> Server.behind(Limiter.bucket(time -> 100_000 * time / 60, 100_000), 2);
        Pacer.Builder perSecond = Pacer.builder().maxRate(10, ofSeconds(1));
        Pacer.Builder perMinute = Pacer.builder().maxRate(600, ofMinutes(1));
        Pacer.Builder costed = Pacer.builder().maxCost(100_000, ofMinutes(1));
        double four = 4 / (0.2 * MEAN_OVER_MEDIAN);
        Calls calls = Calls.plain(4_800);
        return List.of(
                new Scenario("Known, 10 a second", tenASecond, perSecond, 1, 9.5, 10, calls),
                new Scenario("Unknown, a bucket of 20 a second", bucket, unknown, 1, 19.5, 20, calls),
                new Scenario("Unknown, a window of 20 a second", window, unknown, 1, 19.5, 20, calls),
                new Scenario("Unknown, 4 at once", fourAtOnce, unknown, 1, four - 0.5, 0, calls),
                new Scenario("Unknown, a bucket of 20 a second, upTo(0.5)", bucket, unknown, 0.5, 10, 20, calls),
                new Scenario("Unknown, 4 at once, upTo(0.5)", fourAtOnce, unknown, 0.5, four / 2, 0, calls),
                new Scenario(
                        "Unknown, 600 a minute, upTo(0.5)", minuteWindow, unknown, 0.5, 5, 300, Calls.plain(24_000)),
                new Scenario("Known, 600 a minute", minute, perMinute, 1, 9.5, 600, calls),
                new Scenario("Known, 600 a minute, upTo(0.8)", minute, perMinute, 0.8, 8, 480, calls),
                new Scenario(
                        "100,000 tokens a minute, the batch alone",
                        tokens,
                        costed,
                        1,
                        100_000 / 60.0,
                        100_000,
                        Calls.inTokens(0)),
                new Scenario(
                        "100,000 tokens a minute, upTo(0.8)",
                        tokens,
                        costed,
                        0.8,
                        80_000 / 60.0,
                        80_000,
                        Calls.inTokens(4)),
                new Scenario(
                        "Dialogue's steady and bursty clients",
                        Server::oneAtATime,
                        unknown,
                        1,
                        199,
                        0,
                        Calls.steadyAndBursty()));
    }
}

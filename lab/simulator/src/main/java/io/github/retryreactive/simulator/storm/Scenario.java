package io.github.retryreactive.simulator.storm;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;

/** The traffic, the server and the outage. {@link ScenarioOptions} says what each component means. */
record Scenario(
        int rate,
        int processes,
        int capacity,
        Duration queue,
        Duration latency,
        Duration timeout,
        Duration before,
        Duration outage,
        Duration after) {

    static final Scenario SIMULATED = new Scenario(
            4_000, 100, 6_000, ofSeconds(2), ofMillis(20), ofSeconds(1), ofSeconds(10), ofSeconds(30), ofSeconds(80));

    /** Small enough that two cores carry both ends. */
    static final Scenario LIVE = new Scenario(
            200, 1, 300, ofMillis(500), ofMillis(20), ofMillis(250), ofSeconds(2), ofSeconds(6), ofSeconds(10));

    private static final long MOST_CALLS = 20_000_000;

    Scenario {
        Values.within("--rate", rate, 1, 1_000_000);
        Values.within("--processes", processes, 1, 1_000_000);
        Values.within("--capacity", capacity, 1, 100_000_000);
        Values.atLeast(
                "--timeout",
                timeout,
                latency.plusNanos(1_000_000_000L / capacity).plusMillis(1));
        Values.atLeast("--outage", outage, ofMillis(1));
        Values.atLeast("--after", after, ofSeconds(1));
        double calls = rate * seconds(before.plus(outage).plus(after));
        if (calls > MOST_CALLS) {
            throw new IllegalArgumentException(Text.format(
                    "--rate and the length of the run make %,.0f calls, but the most is %,d", calls, MOST_CALLS));
        }
    }

    static double seconds(Duration duration) {
        return duration.toNanos() / 1e9;
    }

    Duration outageEnd() {
        return before.plus(outage);
    }

    Duration length() {
        return outageEnd().plus(after);
    }

    long calls() {
        return (long) Math.ceil(rate * seconds(length()));
    }

    /** When a call starts, in nanoseconds: they come evenly spaced. */
    long startOf(long call) {
        return call * 1_000_000_000L / rate;
    }

    Scenario withOutage(Duration down, Duration thenUp) {
        return new Scenario(rate, processes, capacity, queue, latency, timeout, before, down, thenUp);
    }

    String describe() {
        return Text.format(
                "%,d calls a second from %,d %s, with a timeout of %s. The server handles %,d a second,\n"
                        + "queues %s of work and adds %s of latency. After %s its database is away for %s, then back for %s.",
                rate,
                processes,
                processes == 1 ? "process" : "processes",
                Values.text(timeout),
                capacity,
                Values.text(queue),
                Values.text(latency),
                Values.text(before),
                Values.text(outage),
                Values.text(after));
    }
}

package io.github.retryreactive.simulator.storm;

import io.github.retryreactive.simulator.engine.Timeline;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/**
 * Counts a storm's requests as the server gets them, and its calls as their callers see them. Times are nanoseconds from
 * the start.
 *
 * <p>Traffic must go on, uncounted, {@linkplain #isOver until every counted call has ended}. If it stopped with the
 * scenario, the last calls would retry against an idle server and a storm that never ends would seem to.
 */
final class Meter {
    static final List<String> HEADINGS = List.of(
            "Requests/call",
            "Load in outage",
            "Peak load",
            "Load at end",
            "Succeeded",
            "p50 (ms)",
            "p99 (ms)",
            "Recovery (s)");

    private static final double HEALTHY_SHARE = 0.99;
    private static final int MOST_BUCKETS = 2_000;

    private final Scenario scenario;
    private final long outageStart;
    private final long outageEnd;
    private final long lastStretch;
    private final long end;
    private final long bucket;
    private final Timeline timeline;
    private final Histogram latencyMicros = new Histogram(3);
    private final long[] callsByStart;
    private final long[] failuresByStart;
    private long requests;
    private long requestsInOutage;
    private long requestsInLastStretch;
    private long calls;
    private long failures;
    private long open;

    Meter(Scenario scenario) {
        this.scenario = scenario;
        outageStart = scenario.before().toNanos();
        outageEnd = scenario.outageEnd().toNanos();
        end = scenario.length().toNanos();
        lastStretch =
                Math.max(scenario.after().toNanos() / 5, Duration.ofSeconds(1).toNanos());
        bucket = Duration.ofSeconds(1 + scenario.length().toSeconds() / MOST_BUCKETS)
                .toNanos();
        timeline = new Timeline(Duration.ofNanos(bucket));
        timeline.extendTo(end - bucket);
        callsByStart = new long[(int) ((scenario.after().toNanos() - 1) / bucket) + 1];
        failuresByStart = new long[callsByStart.length];
    }

    synchronized void onRequest(long now) {
        if (now < end) {
            requests++;
            requestsInOutage += now >= outageStart && now < outageEnd ? 1 : 0;
            requestsInLastStretch += now >= end - lastStretch ? 1 : 0;
        }
        if (isInWholeBucket(now)) {
            timeline.addRequest(now);
        }
    }

    synchronized void onCallStart(long start) {
        open += start < end ? 1 : 0;
    }

    synchronized void onCallEnd(long start, long now, boolean succeeded) {
        if (succeeded && isInWholeBucket(now)) {
            timeline.addSuccess(now);
        }
        if (start >= end) {
            return;
        }
        open--;
        calls++;
        failures += succeeded ? 0 : 1;
        latencyMicros.recordValue((now - start) / 1_000);
        if (start >= outageEnd) {
            int index = (int) ((start - outageEnd) / bucket);
            callsByStart[index]++;
            failuresByStart[index] += succeeded ? 0 : 1;
        }
    }

    synchronized boolean isOver(long now) {
        return now >= end && open == 0;
    }

    synchronized long failures() {
        return failures;
    }

    /** To be read once the run is over. */
    Timeline timeline() {
        return timeline;
    }

    /** A figure for each of the {@link #HEADINGS}. */
    synchronized List<String> cells() {
        return List.of(
                Text.format("%.2f", (double) requests / calls),
                load(requestsInOutage * 1e9 / (outageEnd - outageStart)),
                load(IntStream.range(0, timeline.size())
                        .mapToDouble(timeline::requestsPerSecond)
                        .max()
                        .orElse(0)),
                load(requestsInLastStretch * 1e9 / lastStretch),
                Text.format("%.1f%%", 100.0 * (calls - failures) / calls),
                Text.format("%,.0f", latencyMicros.getValueAtPercentile(50) / 1e3),
                Text.format("%,.0f", latencyMicros.getValueAtPercentile(99) / 1e3),
                recovery());
    }

    /** A bucket that the end cuts short would look like a drop in load. */
    private boolean isInWholeBucket(long time) {
        return time < end - end % bucket;
    }

    private String load(double requestsPerSecond) {
        return Text.format("%.2fx", requestsPerSecond / scenario.rate());
    }

    /** From the end of the outage until calls succeed again, and go on succeeding. */
    private String recovery() {
        int firstHealthy = callsByStart.length;
        while (firstHealthy > 0 && isHealthy(firstHealthy - 1)) {
            firstHealthy--;
        }
        return firstHealthy == callsByStart.length
                ? Text.format("over %,.0f", Math.floor(Scenario.seconds(scenario.after())))
                : Text.format("%,.0f", firstHealthy * bucket / 1e9);
    }

    private boolean isHealthy(int index) {
        return callsByStart[index] - failuresByStart[index] >= HEALTHY_SHARE * callsByStart[index];
    }
}

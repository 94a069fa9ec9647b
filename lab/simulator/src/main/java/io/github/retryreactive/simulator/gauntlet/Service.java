package io.github.retryreactive.simulator.gauntlet;

import static io.github.retryreactive.simulator.engine.Luck.MEAN_OVER_MEDIAN;
import static io.github.retryreactive.simulator.engine.Luck.between;

import io.github.retryreactive.simulator.output.Text;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;

/**
 * One row of the gauntlet: a limited service, and the batch that meets it.
 *
 * @param hints whether a 429 comes with {@code Retry-After}
 * @param median the usual time of a success, in seconds
 * @param ideal the seconds that a client would need if it knew the limit
 */
record Service(
        String name,
        Supplier<Limiter> limiter,
        boolean hints,
        double median,
        int calls,
        int processes,
        double ideal,
        Quirk quirk) {

    /** The calls that each process keeps open. */
    static final int OPEN_CALLS = 64;

    /** What a service does besides keeping its limit. */
    enum Quirk {
        NONE(""),
        UNEVEN_COST(", uneven costs"),
        BACKGROUND_503(", 5% are 503s"),
        STRAY_429(", 2% stray 429s"),
        REFUSES_WITH_503(", refuses with 503");

        private final String text;

        Quirk(String text) {
            this.text = text;
        }
    }

    static List<Service> listed() {
        Supplier<Limiter> changing = () ->
                Limiter.bucket(time -> 100 * time + 300 * Math.max(0, time - 30) - 350 * Math.max(0, time - 90), 100);
        Supplier<Limiter> hundred = () -> Limiter.bucket(time -> 100 * time, 100);
        Supplier<Limiter> minute = () -> Limiter.fixedWindow(600, 60);
        return List.of(
                row("Bucket, 100/s, burst 100", hundred, true, 0.05, 10_000, 1, 99),
                row("Bucket, 100/s, burst 100", hundred, false, 0.05, 10_000, 1, 99),
                row("Bucket, 2/s, burst 40", () -> Limiter.bucket(time -> 2 * time, 40), true, 0.2, 2_000, 1, 980),
                row("Bucket, 50/s, burst 2", () -> Limiter.bucket(time -> 50 * time, 2), false, 0.05, 5_000, 1, 100),
                row("Window, 100 in 1 s", () -> Limiter.fixedWindow(100, 1), true, 0.05, 10_000, 1, 99),
                row("Window, 600 in 60 s", minute, true, 2, 12_000, 1, 1_160),
                row("Window, 600 in 60 s", minute, false, 2, 12_000, 1, 1_160),
                row("Sliding log, 600 in 60 s", () -> Limiter.slidingLog(600, 60, false), true, 2, 12_000, 1, 1_160),
                row("20 at once", () -> Limiter.atOnce(20), false, 0.2, 10_000, 1, 105),
                row("Bucket, 100/s, ten processes", hundred, true, 0.05, 20_000, 10, 199),
                row("Bucket, 100/s, ten processes", hundred, false, 0.05, 20_000, 10, 199),
                row("Bucket, 100/s, then 400/s, then 50/s", changing, true, 0.05, 30_000, 1, 148));
    }

    /** The first listed service, with a batch that is short enough to wait for. */
    static Service live() {
        Service first = listed().get(0);
        return row(first.name, first.limiter, true, first.median, 3_000, 1, 29);
    }

    String label() {
        return name + (hints ? ", with hints" : "");
    }

    /** Draws a service with a limit from one call a minute to 3,000 a second, and a window of up to an hour. */
    static Service random(Random luck) {
        double rate = between(luck, 1 / 60.0, 3_000);
        // Fast enough that the open calls could exceed the limit.
        double median = between(luck, 0.005, Math.min(5, OPEN_CALLS / rate / 2));
        boolean hints = luck.nextBoolean();
        int kind = luck.nextInt(5);
        Quirk quirk = Quirk.values()[luck.nextInt(Quirk.values().length)];
        double length = Math.ceil(between(luck, Math.max(1, 5 / rate), Math.min(3_600, 4_000 / rate)));
        if (quirk == Quirk.REFUSES_WITH_503 && length > 300) {
            // No client could tell so long a run of 503s from a dead service.
            quirk = Quirk.NONE;
        }
        int limit = (int) Math.round(rate * length);
        int calls = (int) Math.max(2_000, Math.max(10 * limit, Math.min(60 * rate, 50_000)));
        double windows = (Math.ceil((double) calls / limit) - 1) * length;
        double unhindered = median * MEAN_OVER_MEDIAN / OPEN_CALLS;
        String name;
        Supplier<Limiter> limiter;
        double ideal;
        if (kind <= 1) {
            int burst = (int) between(luck, quirk == Quirk.UNEVEN_COST ? 4 : 2, 4 + limit);
            name = Text.format("Bucket, %.3g/s, burst %d", rate, burst);
            limiter = () -> Limiter.bucket(time -> rate * time, burst);
            ideal = (calls - burst) / rate;
        } else if (kind == 2) {
            name = Text.format("Window, %d in %.0f s", limit, length);
            limiter = () -> Limiter.fixedWindow(limit, length);
            ideal = windows + limit * unhindered;
        } else if (kind == 3) {
            boolean counts = luck.nextBoolean();
            name = Text.format("Sliding log, %d in %.0f s%s", limit, length, counts ? ", counts refusals" : "");
            limiter = () -> Limiter.slidingLog(limit, length, counts);
            ideal = windows + limit * unhindered;
        } else {
            int slots = (int) between(luck, 2, 40);
            name = slots + " at once";
            limiter = () -> Limiter.atOnce(slots);
            ideal = calls * median * MEAN_OVER_MEDIAN / slots;
        }
        return new Service(
                name + quirk.text, limiter, hints && quirk != Quirk.REFUSES_WITH_503, median, calls, 1, ideal, quirk);
    }

    private static Service row(
            String name, Supplier<Limiter> limiter, boolean hints, double median, int calls, int processes, int ideal) {
        return new Service(name, limiter, hints, median, calls, processes, ideal, Quirk.NONE);
    }
}

package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.engine.Luck;
import java.util.Random;

/** A running {@link Service}: it answers requests, on virtual time or behind a socket. Times are seconds. */
final class Backend {
    private static final double REFUSAL_TIME = 0.005;

    private final Service service;
    private final Limiter limiter;
    private final Random luck;
    private long refusals;

    Backend(Service service, Random luck) {
        this.service = service;
        this.limiter = service.limiter().get();
        this.luck = luck;
    }

    /** Returns the share of the limit that a new call will use. It is one on average. */
    double drawCost() {
        if (service.quirk() != Service.Quirk.UNEVEN_COST) {
            return 1;
        }
        return luck.nextInt(5) == 0 ? 3 : 0.5;
    }

    Answer take(double now, double cost) {
        if (service.quirk() == Service.Quirk.BACKGROUND_503 && luck.nextDouble() < 0.05) {
            return new Answer(503, REFUSAL_TIME, 0);
        }
        if (service.quirk() == Service.Quirk.STRAY_429 && luck.nextDouble() < 0.02) {
            return new Answer(429, REFUSAL_TIME, 0);
        }
        double work = Luck.work(luck, service.median());
        double wait = limiter.refuse(now, work, cost);
        if (wait == 0) {
            return new Answer(200, work, 0);
        }
        refusals++;
        int status = service.quirk() == Service.Quirk.REFUSES_WITH_503 ? 503 : 429;
        return new Answer(status, REFUSAL_TIME, service.hints() ? (long) Math.ceil(wait) : 0);
    }

    Score score(double seconds, long lost) {
        return new Score(seconds / service.ideal(), 100.0 * refusals / service.calls(), (double) lost);
    }

    /** A response. A {@code retryAfter} of zero stands for no such header. */
    record Answer(int status, double after, long retryAfter) {}
}

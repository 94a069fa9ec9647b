package io.github.retryreactive.simulator.overload;

import com.netflix.concurrency.limits.Limit;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.engine.Timeline;
import io.github.retryreactive.simulator.gauntlet.Score;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One job on virtual time. Each process keeps some calls open, and takes the next item from one shared list. */
final class Batch {
    final Timeline timeline;

    private final Job job;
    private final Run run;
    private final Server server;
    private final IntUnaryOperator statusOfItem;
    private int taken;
    private int succeeded;
    private int lost;
    private long doneAt;

    /** An item whose status is not 200 always gets that answer, and its loss is not counted. */
    Batch(Job job, Run run, IntUnaryOperator statusOfItem) {
        this.job = job;
        this.run = run;
        this.server = new Server(job.capacity(), run);
        this.statusOfItem = statusOfItem;
        this.timeline = new Timeline(Duration.ofSeconds((long) Math.ceil(ideal() / 200)));
    }

    /** Takes the limit of Netflix's that each process puts before its requests, if any. */
    Score play(@Nullable Supplier<Limit> netflix) {
        for (int process = 0; process < job.processes(); process++) {
            NetflixLimiter limiter = netflix == null ? null : new NetflixLimiter(netflix.get(), run.events());
            for (int open = 0; open < job.open(); open++) {
                takeNext(process, limiter);
            }
        }
        run.events().drain();
        return new Score(doneAt / 1e9 / ideal(), 100.0 * (run.requests() - succeeded) / job.calls(), lost);
    }

    private double ideal() {
        return job.capacity().idealTime(job.calls());
    }

    private void takeNext(int process, @Nullable NetflixLimiter limiter) {
        if (taken < job.calls()) {
            run.events().after(0, new Item(statusOfItem.applyAsInt(taken++), process, limiter)::start);
        }
    }

    private final class Item extends Caller {
        private final int status;
        private final int process;
        private final @Nullable NetflixLimiter limiter;

        Item(int status, int process, @Nullable NetflixLimiter limiter) {
            super(run, process, job.timeout());
            this.status = status;
            this.process = process;
            this.limiter = limiter;
        }

        @Override
        protected void send() {
            Consumer<Consumer<Boolean>> request = listener -> request(this::arrive, listener);
            if (limiter == null) {
                request.accept(outcome -> {});
            } else {
                limiter.whenAllowed(request);
            }
        }

        private void arrive(IntConsumer answer) {
            timeline.addRequest(run.events().now());
            server.take(served -> answer.accept(served == Server.OK ? status : served));
        }

        @Override
        protected void ended(boolean success) {
            doneAt = run.events().now();
            if (success) {
                succeeded++;
                timeline.addSuccess(doneAt);
            } else if (status == Server.OK) {
                lost++;
            }
            takeNext(process, limiter);
        }
    }
}

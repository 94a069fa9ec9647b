package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.engine.Client;
import io.github.retryreactive.simulator.engine.EventQueue;
import io.github.retryreactive.simulator.engine.Refusal;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.engine.Timeline;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One batch on virtual time. Each process keeps some calls open, and takes the next from one shared list. */
final class Batch {
    final Timeline timeline;

    private final Service service;
    private final Entrant.Kind kind;
    private final Run run;
    private final EventQueue events;
    private final Backend backend;
    private int taken;
    private int lost;
    private long doneAt;

    Batch(Service service, Entrant.Kind kind, Run run) {
        this.service = service;
        this.kind = kind;
        this.run = run;
        this.events = run.events();
        this.backend = new Backend(service, run.world());
        this.timeline = new Timeline(Duration.ofSeconds((long) Math.ceil(service.ideal() / 200)));
    }

    Score play() {
        for (int process = 0; process < service.processes(); process++) {
            AwsLimiter aws = kind == Entrant.Kind.AWS ? new AwsLimiter(events) : null;
            for (int open = 0; open < Service.OPEN_CALLS; open++) {
                takeNext(process, aws);
            }
        }
        events.drain();
        return backend.score(doneAt / 1e9, lost);
    }

    private void takeNext(int process, @Nullable AwsLimiter aws) {
        if (taken++ < service.calls()) {
            events.after(0, new Caller(process, aws)::start);
        }
    }

    private final class Caller extends Client {
        private final int process;
        private final @Nullable AwsLimiter aws;
        private final double cost = backend.drawCost();

        Caller(int process, @Nullable AwsLimiter aws) {
            super(run, process);
            this.process = process;
            this.aws = aws;
        }

        @Override
        protected void send() {
            Runnable leave = () -> events.after(run.trip(), this::arrive);
            if (aws == null) {
                leave.run();
            } else {
                aws.whenAllowed(leave);
            }
        }

        private void arrive() {
            timeline.addRequest(events.now());
            Backend.Answer answer = backend.take(events.now() / 1e9, cost);
            events.after((long) (answer.after() * 1e9), () -> hear(answer));
        }

        private void hear(Backend.Answer answer) {
            if (aws != null && answer.status() == 200) {
                aws.onSuccess();
            } else if (aws != null && (answer.status() == 429 || service.quirk() == Service.Quirk.REFUSES_WITH_503)) {
                aws.onThrottled();
            }
            switch (answer.status()) {
                case 200 -> succeed();
                case 429 -> refuse(new Refusal(429, kind == Entrant.Kind.THIS_LIBRARY ? answer.retryAfter() : 0));
                default -> fail();
            }
        }

        @Override
        protected void ended(boolean succeeded) {
            doneAt = events.now();
            if (succeeded) {
                timeline.addSuccess(doneAt);
            } else {
                lost++;
            }
            takeNext(process, aws);
        }
    }
}

package io.github.retryreactive.simulator.storm;

import io.github.retryreactive.simulator.engine.Client;
import io.github.retryreactive.simulator.engine.EventQueue;
import io.github.retryreactive.simulator.engine.Run;

/** A scenario on virtual time. */
final class SimulatedStorm {
    private final Scenario scenario;
    private final Run run;
    private final EventQueue events;
    private final Server server;
    private final Meter meter;
    private final long timeout;
    private long calls;

    private SimulatedStorm(Scenario scenario, Run run) {
        this.scenario = scenario;
        this.run = run;
        this.events = run.events();
        this.server = new Server(scenario);
        this.meter = new Meter(scenario);
        this.timeout = scenario.timeout().toNanos();
    }

    static Meter play(Scenario scenario, Run run) {
        SimulatedStorm storm = new SimulatedStorm(scenario, run);
        storm.arrive();
        run.events().drain();
        return storm.meter;
    }

    private void arrive() {
        if (meter.isOver(events.now())) {
            events.clear();
            return;
        }
        meter.onCallStart(events.now());
        new Caller(run.world().nextInt(scenario.processes())).start();
        events.after(scenario.startOf(++calls) - events.now(), this::arrive);
    }

    private final class Caller extends Client {
        private final long startedAt = events.now();

        Caller(int process) {
            super(run, process);
        }

        @Override
        protected void send() {
            meter.onRequest(events.now());
            Server.Answer answer = server.take(events.now());
            boolean good = answer.good() && answer.after() < timeout;
            events.after(Math.min(answer.after(), timeout), good ? this::succeed : this::fail);
        }

        @Override
        protected void ended(boolean succeeded) {
            meter.onCallEnd(startedAt, events.now(), succeeded);
        }
    }
}

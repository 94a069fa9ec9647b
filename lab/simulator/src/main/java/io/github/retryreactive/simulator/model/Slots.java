package io.github.retryreactive.simulator.model;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/** A service that takes the requests of a slot of time together, answers some picked at random, and fails the rest. */
final class Slots {
    private final Trial trial;
    private final long length;
    private final IntUnaryOperator answersOutOf;
    private final Map<Long, List<Caller>> waiting = new HashMap<>();
    private final List<Caller> arrivals = new ArrayList<>();
    private boolean gathering = true;

    Slots(Trial trial, Duration length, IntUnaryOperator answersOutOf) {
        this.trial = trial;
        this.length = length.toNanos();
        this.answersOutOf = answersOutOf;
    }

    /** Has every client call in slot 0. */
    void begin() {
        for (int i = 0; i < trial.clients; i++) {
            new Caller().start();
        }
        serve();
    }

    private void serve() {
        int answers = Math.min(arrivals.size(), answersOutOf.applyAsInt(arrivals.size()));
        for (int i = 0; i < answers; i++) {
            Collections.swap(arrivals, i, i + trial.run.world().nextInt(arrivals.size() - i));
            arrivals.get(i).succeed();
        }
        arrivals.subList(answers, arrivals.size()).forEach(Caller::fail);
        arrivals.clear();
        gathering = false;
    }

    private List<Caller> openSlot(long start) {
        List<Caller> callers = new ArrayList<>();
        trial.run.events().after(start - trial.run.events().now(), () -> {
            waiting.remove(start);
            gathering = true;
            callers.forEach(Caller::resume);
            serve();
        });
        return callers;
    }

    private final class Caller extends Trial.Member {
        Caller() {
            super(trial);
        }

        @Override
        void attempt() {
            arrivals.add(this);
            if (!gathering) {
                // A pacer let it go between two slots, so the next one serves it.
                waiting.computeIfAbsent((trial.run.events().now() / length + 1) * length, Slots.this::openSlot);
            }
        }

        @Override
        protected void pause(long nanos) {
            long start = trial.run.events().now() + Math.max(1, nanos / length) * length;
            waiting.computeIfAbsent(start, Slots.this::openSlot).add(this);
        }
    }
}

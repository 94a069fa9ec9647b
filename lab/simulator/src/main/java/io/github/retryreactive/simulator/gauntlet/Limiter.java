package io.github.retryreactive.simulator.gauntlet;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.DoubleUnaryOperator;

/** The rule by which a service refuses requests. Times are in seconds, and never go back. */
public interface Limiter {
    /**
     * Returns zero if the request is accepted, or else how long it will be until there is room.
     *
     * @param work how long the service would take to answer it
     * @param cost how much of the limit it uses
     */
    double refuse(double now, double work, double cost);

    /** A token bucket that starts full. It is given the tokens that have been added by each time. */
    static Limiter bucket(DoubleUnaryOperator addedBy, double burst) {
        return new Limiter() {
            private double tokens = burst;
            private double added;

            @Override
            public double refuse(double now, double work, double cost) {
                double addedNow = addedBy.applyAsDouble(now);
                tokens = Math.min(burst, tokens + addedNow - added);
                added = addedNow;
                double price = Math.min(cost, burst);
                if (tokens < price) {
                    return (price - tokens) / (addedBy.applyAsDouble(now + 1) - addedNow);
                }
                tokens -= price;
                return 0;
            }
        };
    }

    static Limiter fixedWindow(int limit, double length) {
        return new Limiter() {
            private double end;
            private double used;

            @Override
            public double refuse(double now, double work, double cost) {
                if (now >= end) {
                    end = (Math.floor(now / length) + 1) * length;
                    used = 0;
                }
                if (used >= limit) {
                    return end - now;
                }
                used += cost;
                return 0;
            }
        };
    }

    /** Remembers each request for the window's length; if {@code countsRefusals}, the refused ones too. */
    static Limiter slidingLog(int limit, double length, boolean countsRefusals) {
        Deque<Double> expiries = new ArrayDeque<>();
        return (now, work, cost) -> {
            boolean full = expiries.size() == limit && expiries.getFirst() > now;
            if (!full || countsRefusals) {
                expiries.add(now + length);
            }
            if (expiries.size() > limit) {
                expiries.removeFirst();
            }
            return full ? expiries.getFirst() - now : 0;
        };
    }

    static Limiter atOnce(int limit) {
        Queue<Double> ends = new PriorityQueue<>();
        return (now, work, cost) -> {
            while (!ends.isEmpty() && ends.element() <= now) {
                ends.remove();
            }
            if (ends.size() >= limit) {
                return ends.element() - now;
            }
            ends.add(now + work);
            return 0;
        };
    }
}

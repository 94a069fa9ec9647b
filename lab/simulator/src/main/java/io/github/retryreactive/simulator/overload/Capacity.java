package io.github.retryreactive.simulator.overload;

import static io.github.retryreactive.simulator.engine.Luck.MEAN_OVER_MEDIAN;

/**
 * What a service can do. Times are in seconds.
 *
 * @param median the usual time that a worker needs for a request
 * @param queue how many requests may wait for a worker
 * @param thrashing how much longer work takes for each waiting request per worker, as a share of its own time
 * @param drops the share of requests that are never answered, at any load
 */
record Capacity(int workers, double median, int queue, Excess excess, Dip dip, double thrashing, double drops) {
    static final int ENDLESS = Integer.MAX_VALUE;

    /** What becomes of a request that finds the workers busy and the queue full. */
    enum Excess {
        STATUS_503,
        STATUS_429,
        NEVER_ANSWERED,
        /** It is worked on, and any request gets 503 if there are too many when its answer is due. */
        LATE_503
    }

    /** A time in which some of the workers are away. */
    record Dip(double from, double until, int workersAway) {
        static final Dip NONE = new Dip(0, 0, 0);
    }

    static Capacity queueing(int workers, double median) {
        return bounded(workers, median, ENDLESS, Excess.STATUS_503);
    }

    static Capacity bounded(int workers, double median, int queue, Excess excess) {
        return new Capacity(workers, median, queue, excess, Dip.NONE, 0, 0);
    }

    Capacity with(Dip trouble) {
        return new Capacity(workers, median, queue, excess, trouble, thrashing, drops);
    }

    int workersAt(double time) {
        return time >= dip.from && time < dip.until ? workers - dip.workersAway : workers;
    }

    double perSecondAt(double time) {
        return workersAt(time) / (median * MEAN_OVER_MEDIAN);
    }

    /** Returns the time that the calls take if no worker is ever idle. They must outlast the dip. */
    double idealTime(int calls) {
        return (calls * median * MEAN_OVER_MEDIAN + dip.workersAway * (dip.until - dip.from)) / workers;
    }
}

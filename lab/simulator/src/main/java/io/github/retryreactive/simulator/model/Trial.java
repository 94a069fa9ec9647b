package io.github.retryreactive.simulator.model;

import io.github.retryreactive.simulator.engine.Client;
import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.engine.Timeline;
import java.time.Duration;

/** One run of a crowd, and what was counted in it. */
final class Trial {
    final Run run;
    final int clients;
    final Timeline timeline;

    private final long bucketWidth;
    private int members;
    private long bucket;
    private long retriesInBucket;
    private long mostRetriesInBucket;
    private long retries;
    private int successes;
    private long doneAt;

    Trial(Run run, int clients, Duration bucket) {
        this.run = run;
        this.clients = clients;
        this.timeline = new Timeline(bucket);
        this.bucketWidth = bucket.toNanos();
    }

    long requests() {
        return run.requests();
    }

    long retries() {
        return retries;
    }

    long mostRetriesInBucket() {
        return mostRetriesInBucket;
    }

    int successes() {
        return successes;
    }

    /** When the last call ended, in nanoseconds. */
    long doneAt() {
        return doneAt;
    }

    private void countRetry(long now) {
        retries++;
        if (now / bucketWidth != bucket) {
            bucket = now / bucketWidth;
            retriesInBucket = 0;
        }
        mostRetriesInBucket = Math.max(mostRetriesInBucket, ++retriesInBucket);
    }

    /** A client that this trial counts. Members are dealt out to the processes in turn. */
    abstract static class Member extends Client {
        private final Trial trial;
        private boolean retrying;

        Member(Trial trial) {
            super(trial.run, trial.members++);
            this.trial = trial;
        }

        /** Does what the model's service does with a request. */
        abstract void attempt();

        @Override
        protected final void send() {
            long now = trial.run.events().now();
            trial.timeline.addRequest(now);
            if (retrying) {
                trial.countRetry(now);
            }
            retrying = true;
            attempt();
        }

        @Override
        protected void ended(boolean succeeded) {
            trial.doneAt = trial.run.events().now();
            if (succeeded) {
                trial.successes++;
                trial.timeline.addSuccess(trial.doneAt);
            }
        }
    }

    /** A member whose every request fails at once. */
    static class Doomed extends Member {
        Doomed(Trial trial) {
            super(trial);
        }

        @Override
        final void attempt() {
            fail();
        }
    }
}

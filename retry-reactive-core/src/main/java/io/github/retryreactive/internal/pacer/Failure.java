package io.github.retryreactive.internal.pacer;

/** What a pacer needs to know about an attempt that the service failed. Times are in nanoseconds. Immutable. */
public final class Failure {
    /** The longest that one answer can stop every call for. */
    static final long LONGEST_PAUSE = 3_600_000_000_000L;

    /** More would let one failure start the pacing, and would use calls up as probes. */
    private static final int MOST_TARGETS = 4;

    public enum Kind {
        RATE_LIMIT,
        /** No connection could be made. */
        UNREACHABLE,
        TIMEOUT,
        /** Any other fault, such as a 503. */
        ERROR
    }

    final Kind kind;
    final long pause;
    final long latency;
    final long callAge;

    /** How many targets the failure stands for: one, unless the call has several and every one of them is failing. */
    final int targets;

    /** Takes the wait that the service asked for or zero, and the times since the attempt and its call began. */
    public Failure(Kind kind, long pause, long latency, long callAge) {
        this(kind, pause, latency, callAge, 1);
    }

    public Failure(Kind kind, long pause, long latency, long callAge, int targets) {
        this.targets = Math.min(targets, MOST_TARGETS);
        this.kind = kind;
        this.pause = Math.min(pause, LONGEST_PAUSE);
        this.latency = latency;
        this.callAge = callAge;
    }

    /** Returns true if the service is up, and has told this client to wait or to slow down. */
    boolean isPushback() {
        return pause > 0 || kind == Kind.RATE_LIMIT;
    }

    /** Returns about how long ago the call first failed. */
    long failingFor() {
        return callAge - latency;
    }

    boolean isTimeout() {
        return kind == Kind.TIMEOUT;
    }

    boolean mayDependOnItem() {
        return pause == 0 && kind != Kind.UNREACHABLE;
    }
}

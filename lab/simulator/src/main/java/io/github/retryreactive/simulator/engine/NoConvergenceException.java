package io.github.retryreactive.simulator.engine;

/** A run was stopped because it showed no sign of ending. */
public final class NoConvergenceException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public NoConvergenceException(String why) {
        super(why);
    }
}

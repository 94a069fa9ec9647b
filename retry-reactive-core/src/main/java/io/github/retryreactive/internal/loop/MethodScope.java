package io.github.retryreactive.internal.loop;

/**
 * The part of an attempt in which a method's body runs. A timeout cannot stop a body that blocks, so this outlasts its
 * attempt, and what the body goes on to do is still known to belong to an attempt that was given up.
 */
public final class MethodScope extends Scope {
    private final Scope attempt;
    private volatile boolean hasReturned;
    private volatile boolean hasBlocked;

    public MethodScope(Scope attempt) {
        super(attempt);
        this.attempt = attempt;
    }

    /** Runs the body with this scope on the thread. */
    public void run(Runnable body) {
        try {
            ThreadScope.within(this, body);
        } finally {
            hasReturned = true;
        }
    }

    /** Tells each body that a scope is part of that it has done blocking work. */
    public static void onBlocking(Scope scope) {
        for (Scope at = scope; at != null; at = at.parent) {
            if (at instanceof MethodScope method && !method.hasReturned) {
                method.hasBlocked = true;
            }
        }
    }

    /** Returns true if the body has done blocking work, or still holds its thread. */
    public boolean blocks() {
        return !hasReturned || hasBlocked;
    }

    @Override
    public boolean hasEnded() {
        return hasReturned && attempt.hasEnded();
    }

    @Override
    public int number() {
        return attempt.number();
    }
}

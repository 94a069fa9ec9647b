package io.github.retryreactive;

import io.github.retryreactive.internal.log.Log;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** A gate's permit that hears one outcome only, even when two layers of one call share it. */
final class HeldPermit {
    private final Gate.Permit permit;
    private final AtomicBoolean settled;
    private final boolean borrowed;

    HeldPermit(Gate.Permit permit) {
        this(permit, new AtomicBoolean(), false);
    }

    private HeldPermit(Gate.Permit permit, AtomicBoolean settled, boolean borrowed) {
        this.permit = permit;
        this.settled = settled;
        this.borrowed = borrowed;
    }

    /** A share for an inner layer, which would otherwise be refused while the outer one holds a breaker's only probe. */
    HeldPermit lend() {
        return new HeldPermit(permit, settled, true);
    }

    boolean isSettled() {
        return settled.get();
    }

    void onSuccess(CallContext call) {
        settle(held -> held.onSuccess(call));
    }

    void onFailure(CallContext call, Throwable failure) {
        settle(held -> held.onFailure(call, failure));
    }

    void onIgnored(CallContext call) {
        settle(held -> held.onIgnored(call));
    }

    void onCancel(CallContext call) {
        // The lender may be cancelling because it timed out, and that must count.
        if (!borrowed) {
            onIgnored(call);
        }
    }

    private void settle(Consumer<Gate.Permit> outcome) {
        if (settled.compareAndSet(false, true)) {
            try {
                outcome.accept(permit);
            } catch (Throwable error) {
                Log.ignored("A gate's permit", error);
            }
        }
    }
}

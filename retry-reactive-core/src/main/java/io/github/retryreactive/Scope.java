package io.github.retryreactive;

import io.github.retryreactive.spi.AttemptScope;
import io.github.retryreactive.spi.FailureReader;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** What an attempt has already paid and been granted, for the first call made inside it to share. */
final class Scope implements AttemptScope {
    private final Call call;
    private final int number;
    private final Settings settings;
    private final @Nullable HeldPermit permit;
    private final AtomicBoolean creditShared = new AtomicBoolean();
    private final AtomicBoolean permitLent = new AtomicBoolean();

    Scope(Call call, int number, Settings settings, @Nullable HeldPermit permit) {
        this.call = call;
        this.number = number;
        this.settings = settings;
        this.permit = permit;
    }

    @Override
    public int number() {
        return number;
    }

    /** Hears of a request that an HTTP client's own retries make inside this attempt. */
    void encloses(FailureReader request) {
        call.encloses(request);
    }

    /** Whether this attempt's call has earned on the caller's behalf. Further calls inside it earn for themselves. */
    boolean hasEarnedFor(RetryBudget budget) {
        return budget == settings.budget && creditShared.compareAndSet(false, true);
    }

    @Nullable
    HeldPermit lendPermitOf(Gate gate) {
        return gate == settings.gate && permit != null && !permit.isSettled() && permitLent.compareAndSet(false, true)
                ? permit.lend()
                : null;
    }
}

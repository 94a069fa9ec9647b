package io.github.retryreactive.internal.limit;

import io.github.retryreactive.CallContext;
import io.github.retryreactive.Resettable;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.internal.Require;
import java.math.BigDecimal;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicInteger;

/** The retry throttle of gRFC A6, counted in thousandths of a token. */
public final class TokenBucketBudget implements RetryBudget, Resettable {
    private static final int TOKEN = 1000;

    private final int full;
    private final int gainPerSuccess;
    private final AtomicInteger tokens;

    public TokenBucketBudget(int maxTokens, double tokenRatio) {
        Require.that(maxTokens >= 1 && maxTokens <= 1000, "maxTokens", "from 1 to 1000", maxTokens);
        Require.that(tokenRatio >= 0.001 && tokenRatio <= 1000, "tokenRatio", "from 0.001 to 1000", tokenRatio);
        full = maxTokens * TOKEN;
        gainPerSuccess = BigDecimal.valueOf(tokenRatio).movePointRight(3).intValue();
        tokens = new AtomicInteger(full);
    }

    @Override
    public boolean onFailure(CallContext call) {
        return tokens.updateAndGet(held -> Math.max(0, held - TOKEN)) > full / 2;
    }

    /** The failure has paid already, and was judged in the same atomic step. */
    @Override
    public boolean tryRetry(CallContext call) {
        return true;
    }

    @Override
    public void onSuccess(CallContext call) {
        if (tokens.get() < full) {
            tokens.updateAndGet(held -> Math.min(full, held + gainPerSuccess));
        }
    }

    @Override
    public boolean needsSuccesses() {
        return true;
    }

    /** The number of failures in a row that would still leave more than half. */
    @Override
    public OptionalDouble balance() {
        int retries = Math.max(0, tokens.get() - full / 2 - 1) / TOKEN;
        return OptionalDouble.of(retries);
    }

    @Override
    public void reset() {
        tokens.set(full);
    }

    @Override
    public String toString() {
        return "tokenBucket(" + full / TOKEN + ", " + (double) gainPerSuccess / TOKEN + ")";
    }
}

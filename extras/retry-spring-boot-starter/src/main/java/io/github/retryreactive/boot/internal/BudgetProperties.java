package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A budget.
 *
 * @param type Kind of budget. Setting any key of this group adds one, or replaces the preset's. The type none removes it and ignores the other keys.
 * @param ratio Retries that each call earns, for window, refunding and ratio.
 * @param minPerSecond Retries a second that are allowed whatever the traffic, for window and refunding.
 * @param window Time for which calls and retries are remembered, for window and refunding.
 * @param burst Most retries that can be saved up, for ratio.
 * @param maxTokens Size of the bucket, for token-bucket.
 * @param tokenRatio Tokens that each success adds, for token-bucket.
 */
public record BudgetProperties(
        @DefaultValue("window") Type type,
        @DefaultValue("0.1") Double ratio,
        @DefaultValue("0.1") Double minPerSecond,
        @DefaultValue("60s") Duration window,
        @DefaultValue("10") Integer burst,
        @DefaultValue("10") Integer maxTokens,
        @DefaultValue("0.1") Double tokenRatio) {

    /** The factories of {@link RetryBudget}. */
    public enum Type {
        /** A share of the calls in a sliding window, plus a minimum. */
        WINDOW,
        /** A window budget that gets back the cost of a retry that succeeds. */
        REFUNDING,
        /** A share of calls, saved up to a burst. */
        RATIO,
        /** gRPC's retry throttle. */
        TOKEN_BUCKET,
        /** No budget, whatever the preset and the other keys say. */
        NONE
    }

    void applyTo(RetryPolicy.Builder policy, Section section) {
        switch (type) {
            case WINDOW -> {
                section.allowOnly(type, List.of("ratio", "min-per-second", "window"));
                policy.budget(section.checked(() -> RetryBudget.window(ratio, minPerSecond, window)));
            }
            case REFUNDING -> {
                section.allowOnly(type, List.of("ratio", "min-per-second", "window"));
                policy.budget(section.checked(() -> RetryBudget.refunding(ratio, minPerSecond, window)));
            }
            case RATIO -> {
                section.allowOnly(type, List.of("ratio", "burst"));
                policy.budget(section.checked(() -> RetryBudget.ratio(ratio, burst)));
            }
            case TOKEN_BUCKET -> {
                section.allowOnly(type, List.of("max-tokens", "token-ratio"));
                policy.budget(section.checked(() -> RetryBudget.tokenBucket(maxTokens, tokenRatio)));
            }
            case NONE -> policy.noBudget();
        }
    }
}

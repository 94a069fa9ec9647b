package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A hedge.
 *
 * @param type Kind of hedge. Setting any key of this group adds one. The type none removes it and ignores the other keys.
 * @param share Most hedges per call.
 * @param delay Time after which a running attempt is hedged. Required for fixed.
 */
public record HedgeProperties(
        @DefaultValue("adaptive") Type type,
        @DefaultValue("0.05") Double share,
        @Nullable Duration delay) {

    /** The factories of {@link Hedge}. */
    public enum Type {
        /** Learns the delay from recent latencies. */
        ADAPTIVE,
        /** Uses the given delay. */
        FIXED,
        /** No hedge, whatever the other keys say. */
        NONE
    }

    void applyTo(RetryPolicy.Builder policy, Section section) {
        switch (type) {
            case ADAPTIVE -> {
                section.allowOnly(type, List.of("share"));
                policy.hedge(section.checked(() -> Hedge.adaptive(share)));
            }
            case FIXED -> policy.hedge(section.checked(() -> fixed(section)));
            case NONE -> policy.noHedge();
        }
    }

    private Hedge fixed(Section section) {
        if (delay == null) {
            throw section.invalid("delay", "The type fixed needs it");
        }
        return Hedge.after(delay, share);
    }
}

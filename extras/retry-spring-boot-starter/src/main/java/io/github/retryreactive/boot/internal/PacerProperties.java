package io.github.retryreactive.boot.internal;

import static io.github.retryreactive.boot.internal.Section.ifSet;
import static java.util.Objects.requireNonNullElse;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A pacer. What is not set stays as in {@link Pacer#builder()}.
 *
 * @param type Kind of pacer.
 * @param maxRate Most attempts that may start in any rate-period.
 * @param ratePeriod Period that max-rate applies to. Defaults to one second.
 * @param maxConcurrency Most attempts that may run at once.
 * @param maxWaiting Most calls that may wait in the line.
 */
public record PacerProperties(
        @DefaultValue("adaptive") Type type,
        @Nullable Integer maxRate,
        @Nullable Duration ratePeriod,
        @Nullable Integer maxConcurrency,
        @Nullable Integer maxWaiting) {

    /** Whether there is a pacer. */
    public enum Type {
        /** Learns the service's pace, within the limits that the other keys set. */
        ADAPTIVE,
        /** No pacer, whatever the preset and the other keys say. */
        NONE
    }

    void applyTo(RetryPolicy.Builder policy, Section section) {
        if (type == Type.NONE) {
            policy.noPacer();
            return;
        }
        if (ratePeriod != null && maxRate == null) {
            throw section.invalid("rate-period", "It has no effect without max-rate");
        }
        if (ratePeriod != null && ratePeriod.compareTo(Duration.ZERO) <= 0) {
            // The core's message would lead to the key max-rate.
            throw section.invalid("rate-period", "It must be positive");
        }
        policy.pacer(section.checked(() -> {
            Pacer.Builder pacer = Pacer.builder();
            ifSet(maxRate, rate -> pacer.maxRate(rate, requireNonNullElse(ratePeriod, Duration.ofSeconds(1))));
            ifSet(maxConcurrency, pacer::maxConcurrency);
            ifSet(maxWaiting, pacer::maxWaiting);
            return pacer.build();
        }));
    }
}

package io.github.retryreactive.boot.internal;

import static io.github.retryreactive.boot.internal.Section.ifSet;
import static java.util.Objects.requireNonNullElse;

import io.github.retryreactive.Pacer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The limits of one pacer. What is not set stays as in {@link Pacer#builder()}.
 *
 * @param maxRate Most attempts that may start in any rate-period.
 * @param ratePeriod Period that max-rate applies to. Defaults to one second.
 * @param alsoMaxRate Further limits on the rate, each with attempts and a period.
 * @param maxCost Most that the attempts which start in any cost-period may cost. An attempt costs 1 unless WebClientRetry.cost or ReactorRetry.cost gives its call a cost.
 * @param costPeriod Period that max-cost applies to. Each of the two needs the other.
 * @param maxConcurrency Most attempts that may run at once.
 * @param maxWaiting Most calls that may wait in the line. Defaults to 1000000.
 * @param adaptive Whether to learn from the service's answers, besides keeping these limits.
 */
@ConfigurationProperties(Names.PACERS + ".*") // Read only by the processor that writes the metadata for IDEs.
public record PacerLimits(
        @Nullable Integer maxRate,
        @Nullable Duration ratePeriod,
        @DefaultValue List<Rate> alsoMaxRate,
        @Nullable Long maxCost,
        @Nullable Duration costPeriod,
        @Nullable Integer maxConcurrency,
        @Nullable Integer maxWaiting,
        @DefaultValue("true") Boolean adaptive) {

    /**
     * A further limit on the rate.
     *
     * @param attempts Most attempts that may start in any period.
     * @param period Period that the limit applies to.
     */
    public record Rate(@Nullable Integer attempts, @Nullable Duration period) {

        private void addTo(Pacer.Builder pacer, Section section) {
            if (attempts == null || attempts < 1) {
                throw section.invalid("attempts", "Each entry of also-max-rate needs it, and it must be 1 or more");
            }
            pacer.alsoMaxRate(attempts, checkedPeriod(period, section, "period"));
        }
    }

    Pacer toPacer(Section section) {
        if (ratePeriod != null && maxRate == null) {
            throw section.invalid("rate-period", "It has no effect without max-rate");
        }
        if (costPeriod != null && maxCost == null) {
            throw section.invalid("cost-period", "It has no effect without max-cost");
        }
        return section.checked(() -> {
            Pacer.Builder pacer = Pacer.builder().adaptive(adaptive);
            Duration period = requireNonNullElse(ratePeriod, Duration.ofSeconds(1));
            ifSet(maxRate, rate -> pacer.maxRate(rate, checkedPeriod(period, section, "rate-period")));
            for (int index = 0; index < alsoMaxRate.size(); index++) {
                alsoMaxRate.get(index).addTo(pacer, section.child("also-max-rate[" + index + "]"));
            }
            // There is no default, because a second would allow 60 times a limit that is meant for a minute.
            ifSet(maxCost, cost -> pacer.maxCost(cost, checkedPeriod(costPeriod, section, "cost-period")));
            ifSet(maxConcurrency, pacer::maxConcurrency);
            ifSet(maxWaiting, pacer::maxWaiting);
            return pacer.build();
        });
    }

    /** The core checks a period too, but its message would lead to the limit's key. */
    private static Duration checkedPeriod(@Nullable Duration period, Section section, String key) {
        if (period == null) {
            throw section.invalid(key, "The limit beside it needs a period, such as 1m");
        }
        if (period.compareTo(Duration.ZERO) <= 0) {
            throw section.invalid(key, "It must be positive");
        }
        return period;
    }
}

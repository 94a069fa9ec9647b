package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * A policy's pacer, which is either a declared one or its own. A record cannot inherit components, so this one repeats
 * the keys of {@link PacerLimits} and leaves their meaning to it.
 *
 * @param type Kind of pacer. Setting any key of this group adds one, or replaces the preset's. The type none removes it and ignores the other keys.
 * @param name Pacer under retryreactive.pacers to share with other policies, in place of limits of its own.
 * @param upTo Share of each of the named pacer's limits that this policy may use, above 0 and at most 1, which is the default. Needs name. Each policy gets a share of its own, so two at 0.5 can use the whole pacer between them.
 * @param maxRate Most attempts that may start in any rate-period.
 * @param ratePeriod Period that max-rate applies to. Defaults to one second.
 * @param alsoMaxRate Further limits on the rate, each with attempts and a period.
 * @param maxCost Most that the attempts which start in any cost-period may cost. An attempt costs 1 unless WebClientRetry.cost or ReactorRetry.cost gives its call a cost.
 * @param costPeriod Period that max-cost applies to. Each of the two needs the other.
 * @param maxConcurrency Most attempts that may run at once.
 * @param maxWaiting Most calls that may wait in the line. Defaults to 1000000.
 * @param adaptive Whether to learn from the service's answers, besides keeping these limits.
 */
public record PacerProperties(
        @DefaultValue("adaptive") Type type,
        @Nullable String name,
        @Nullable Double upTo,
        @Nullable Integer maxRate,
        @Nullable Duration ratePeriod,
        @DefaultValue List<PacerLimits.Rate> alsoMaxRate,
        @Nullable Long maxCost,
        @Nullable Duration costPeriod,
        @Nullable Integer maxConcurrency,
        @Nullable Integer maxWaiting,
        @DefaultValue("true") Boolean adaptive) {

    /** Whether there is a pacer. */
    public enum Type {
        /** The named pacer, or else one with the limits that the other keys set. */
        ADAPTIVE,
        /** No pacer, whatever the preset and the other keys say. */
        NONE
    }

    void applyTo(RetryPolicy.Builder policy, Section section, Map<String, Pacer> declared) {
        if (type == Type.NONE) {
            policy.noPacer();
        } else if (name != null && !name.isEmpty()) {
            Pacer shared = named(name, section, declared);
            Double share = upTo;
            policy.pacer(share == null ? shared : section.checked(() -> shared.upTo(share)));
        } else if (upTo != null) {
            throw section.invalid(
                    "up-to", "It is a share of a pacer under " + Names.PACERS + ", so it needs pacer.name");
        } else if (section.keysSet().findAny().isPresent()) { // Boot binds this group even for an empty name or list.
            policy.pacer(new PacerLimits(
                            maxRate, ratePeriod, alsoMaxRate, maxCost, costPeriod, maxConcurrency, maxWaiting, adaptive)
                    .toPacer(section));
        }
    }

    private static Pacer named(String name, Section section, Map<String, Pacer> declared) {
        section.allowOnly(
                List.of("name", "up-to"),
                "It cannot stand beside pacer.name, because all policies that name a pacer have its limits. Set it on '"
                        + name + "' under " + Names.PACERS + ", or use up-to for a share of them");
        return declared.entrySet().stream()
                .filter(pacer -> Names.relaxed(pacer.getKey()).equals(Names.relaxed(name)))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElseThrow(() -> section.invalid(
                        "name", "No pacer is named '" + name + "': " + Names.PACERS + " has " + declared.keySet()));
    }
}

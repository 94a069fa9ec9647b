package io.github.retryreactive.micrometer;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import java.util.Objects;

/**
 * Reports a policy's calls, budget, gate and pacer to Micrometer. Each of these meters has a {@code policy} tag with the policy's name.
 *
 * <ul>
 *   <li>{@code retryreactive.calls}: calls that ended, by {@code outcome} and {@code reason}
 *   <li>{@code retryreactive.call.attempts}: the attempts that each of them made, hedges included, with buckets at 1, 2, 3, 5 and 10
 *   <li>{@code retryreactive.retries}: retries that were scheduled. A hedge is not a retry
 *   <li>{@code retryreactive.waits}: the waits before them
 *   <li>{@code retryreactive.retries.disabled}: 1 while retries are disabled, and otherwise 0
 *   <li>{@code retryreactive.refreshes}: refreshes that were started
 *   <li>{@code retryreactive.cost}: the cost of the attempts of calls that ended, if they were given a cost. Each layer counts its own attempts, so read the innermost
 *   <li>{@code retryreactive.budget.balance}: the retries that the budget could pay for
 *   <li>{@code retryreactive.gate.state}: 1 for a circuit breaker's current {@code state}, and 0 for the others
 *   <li>{@code retryreactive.gate.refusal.probability}: the share of attempts that an adaptive throttle refuses
 *   <li>{@code retryreactive.hedges} and {@code retryreactive.hedges.won}: hedges that were sent, and that gave the result
 *   <li>{@code retryreactive.hedge.delay}: the time after which an attempt is hedged
 *   <li>{@code retryreactive.pacer.state}: 1 for a pacer's current {@code state}, and 0 for the others
 *   <li>{@code retryreactive.pacer.pace}: the attempts a second that it has learned to allow
 *   <li>{@code retryreactive.pacer.concurrency}: the attempts in flight that it has learned to allow
 *   <li>{@code retryreactive.pacer.waiting} and {@code retryreactive.pacer.waits}: the calls in its line, and their waits
 * </ul>
 *
 * <p>The two {@code waits} are timers, and {@code call.attempts} is a summary. {@code calls}, {@code retries}, {@code refreshes},
 * {@code cost} and the two of {@code hedges} are counters, and the rest are gauges.
 *
 * <p>A gauge shows the state as of the latest call, and is NaN while nothing has been learned. A gate of your own has no gauge,
 * and a budget of your own has one only if it implements {@code balance()}. Policies that share a pacer show the same state, pace
 * and concurrency. {@code pacer.waiting} counts the calls of a share from {@code upTo}, or else those of the whole pacer, so do
 * not add it up across policies. A stream is one call, and is counted when it ends.
 *
 * <p>{@code retryWhen} cannot see successes or cancellations, so under it the first two count only calls that stopped.
 *
 * <p>All meters are registered at once, so a rate sees even the first stop for a reason. No tag comes from a request, a key or an error. Targets belong to no policy, so
 * {@link #monitorTargets(MeterRegistry, String, Targets)} reports them.
 */
public final class RetryMetrics {
    static {
        ClassPath.makeReadable();
    }

    private RetryMetrics() {}

    /**
     * Returns a copy of a policy that reports to a registry. Use the copy: calls under the original are not counted,
     * although the two share their budget, gate and pacer.
     *
     * <p>Monitor a policy once, and give each its own name. What {@link RetryPolicy#toBuilder()} makes from the copy is
     * counted with it, even under another name, but a budget, gate or pacer of its own has no gauge. Two policies with one name add
     * up their counters, and the gauges show only the first.
     */
    public static RetryPolicy monitor(MeterRegistry registry, RetryPolicy policy) {
        return monitor(registry, policy, Tags.empty());
    }

    /**
     * Returns {@link #monitor(MeterRegistry, RetryPolicy)}, with more tags on every meter. Prometheus needs the same tag
     * keys for every policy.
     */
    public static RetryPolicy monitor(MeterRegistry registry, RetryPolicy policy, Iterable<Tag> tags) {
        Objects.requireNonNull(registry, "registry");
        Objects.requireNonNull(policy, "policy");
        Tags all = Tags.of(Objects.requireNonNull(tags, "tags")).and("policy", policy.name());
        policy.budget().ifPresent(budget -> StateGauges.registerBudget(registry, all, budget));
        policy.gate().ifPresent(gate -> StateGauges.registerGate(registry, all, gate));
        policy.pacer().ifPresent(pacer -> StateGauges.registerPacer(registry, all, pacer));
        policy.hedge().ifPresent(hedge -> StateGauges.registerHedge(registry, all, hedge));
        RetryPolicy monitored =
                policy.toBuilder().listener(new CallMeters(registry, all)).build();
        StateGauges.registerSwitch(registry, all, monitored);
        return monitored;
    }

    /**
     * Reports how each of a service's targets is doing, whichever policies call them. Every meter has the tag "targets"
     * with the given name, and all but the first have the tag "target" with the {@linkplain Targets#named target's name}.
     *
     * <ul>
     *   <li>{@code retryreactive.targets.listed}: how many targets there are
     *   <li>{@code retryreactive.target.state}: 1 for the target's current {@code state}, and 0 for the others
     *   <li>{@code retryreactive.target.inflight}: the attempts that are running there
     *   <li>{@code retryreactive.target.attempts}: the attempts that have gone there
     *   <li>{@code retryreactive.target.failures}: those that failed through the target's fault
     * </ul>
     *
     * <p>If the list changes, meters are added and removed when the registry next reads one of them, so the change shows by
     * the second scrape. Calls do no work for these meters. Targets with the same name are added up, and a list of more than 32 is
     * read at most once a second. Monitor targets once, and give each list its own name.
     */
    public static void monitorTargets(MeterRegistry registry, String name, Targets<?> targets) {
        monitorTargets(registry, name, targets, Tags.empty());
    }

    /**
     * Does what {@link #monitorTargets(MeterRegistry, String, Targets)} does, with more tags on every meter. Prometheus needs
     * the same tag keys for every list.
     */
    public static void monitorTargets(MeterRegistry registry, String name, Targets<?> targets, Iterable<Tag> tags) {
        Objects.requireNonNull(registry, "registry");
        Objects.requireNonNull(targets, "targets");
        Tags all = Tags.of(Objects.requireNonNull(tags, "tags")).and("targets", Objects.requireNonNull(name, "name"));
        new TargetListMeters(registry, all, targets).register();
    }
}

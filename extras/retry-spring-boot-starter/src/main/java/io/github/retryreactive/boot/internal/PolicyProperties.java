package io.github.retryreactive.boot.internal;

import static io.github.retryreactive.boot.internal.Section.ifSet;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.boot.internal.RuleProperties.Located;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.StringUtils;

/**
 * One policy. What is not set stays as in the preset, or else as in {@link RetryPolicy#builder()}.
 *
 * @param preset Settings to start from.
 * @param maxAttempts Most attempts in a call, counting the first, or "unlimited".
 * @param backoff Waits between attempts.
 * @param maxElapsed Deadline for starting a retry.
 * @param attemptTimeout Time after which an attempt is cancelled, and counts as failed.
 * @param totalTimeout Time after which the call is cancelled.
 * @param idleTimeout Longest gap between a stream's items, or between the bytes of a body.
 * @param budget Limit on retries across calls. Replaces the preset's.
 * @param gate Circuit breaker or throttle that is asked before every attempt.
 * @param pacer Line in which attempts wait when the service pushes back. Replaces the preset's.
 * @param hedge Second attempt that starts when the first is slow.
 * @param alsoRetry Failures to retry besides the transient ones.
 * @param retryOnly Failures to retry in place of the transient ones.
 * @param neverRetry Failures not to retry, whatever else matches.
 * @param refreshOn Refresh of credentials after a failure such as a 401, which is then repeated once.
 * @param idempotency Which calls are safe to repeat.
 * @param maxRetryAfter Longest server hint to wait for. A longer one stops the call.
 * @param retryAfterMode How a server's hint combines with the backoff.
 * @param afterItem What happens when a stream fails after it has delivered items.
 * @param resetAfter Time after which an attempt was healthy, so that its failure counts afresh.
 * @param outlastInnerRetries Whether to retry a failure that a layer inside this policy gave up on.
 * @param wrapFinalError Whether a call that is given up on ends with a RetriesStoppedException.
 * @param logEvents Whether to log each retry and stop to the logger io.github.retryreactive.
 * @param httpServices HTTP service groups whose calls use this policy. Needs Spring Boot 4.
 * @param idempotencyKeys Whether those groups give each write an Idempotency-Key, which lets it be retried.
 * @param attemptHeader Header in which those groups send the attempt's number.
 * @param propagate Whether those groups send the time left, and mark a request that is a retry.
 */
@ConfigurationProperties(Names.POLICIES + ".*") // Read only by the processor that writes the metadata for IDEs.
public record PolicyProperties(
        @Nullable Preset preset,
        @Nullable String maxAttempts,
        @NestedConfigurationProperty @Nullable BackoffProperties backoff,
        @Nullable Duration maxElapsed,
        @Nullable Duration attemptTimeout,
        @Nullable Duration totalTimeout,
        @Nullable Duration idleTimeout,
        @NestedConfigurationProperty @Nullable BudgetProperties budget,
        @NestedConfigurationProperty @Nullable GateProperties gate,
        @NestedConfigurationProperty @Nullable PacerProperties pacer,
        @NestedConfigurationProperty @Nullable HedgeProperties hedge,
        @NestedConfigurationProperty @DefaultValue RuleProperties alsoRetry,
        @NestedConfigurationProperty @DefaultValue RuleProperties retryOnly,
        @NestedConfigurationProperty @DefaultValue RuleProperties neverRetry,
        @NestedConfigurationProperty @DefaultValue RefreshProperties refreshOn,
        @Nullable Idempotency idempotency,
        @Nullable Duration maxRetryAfter,
        @Nullable RetryAfterMode retryAfterMode,
        @Nullable AfterItem afterItem,
        @Nullable Duration resetAfter,
        @Nullable Boolean outlastInnerRetries,
        @DefaultValue("false") Boolean wrapFinalError,
        @DefaultValue("false") Boolean logEvents,
        @DefaultValue List<String> httpServices,
        @DefaultValue("none") KeyForm idempotencyKeys,
        @Nullable String attemptHeader,
        @DefaultValue("false") Boolean propagate) {

    /** How a generated {@code Idempotency-Key} is written. */
    public enum KeyForm {
        /** No key is generated. */
        NONE,
        /** A bare UUID, as most services expect. */
        PLAIN,
        /** A UUID in double quotes, as the IETF draft specifies. */
        QUOTED
    }

    ConfiguredPolicy toPolicy(String name, Section section, Map<String, Pacer> pacers) {
        List<String> groups = Names.groups(httpServices);
        if (groups.isEmpty()) {
            refuseClientOptions(section);
        }
        return new ConfiguredPolicy(name, toBuilder(section, pacers).name(name), groups, this, section);
    }

    private void refuseClientOptions(Section section) {
        String reason = "It applies only to the groups under http-services, and this policy has none. For a WebClient"
                + " that you build yourself, set the option on WebClientRetry.of(policy)";
        if (idempotencyKeys != KeyForm.NONE) {
            throw section.invalid("idempotency-keys", reason);
        }
        if (StringUtils.hasText(attemptHeader)) {
            throw section.invalid("attempt-header", reason);
        }
        if (propagate) {
            throw section.invalid("propagate", reason);
        }
    }

    private RetryPolicy.Builder toBuilder(Section section, Map<String, Pacer> pacers) {
        RetryPolicy.Builder policy = preset == null ? RetryPolicy.builder() : preset.builder();
        Backoff presetBackoff = policy.build().backoff();
        applyAttempts(policy, section);
        if (backoff != null) {
            policy.backoff(backoff.toBackoff(section.child("backoff"), presetBackoff));
        }
        ifSet(maxElapsed, policy::maxElapsed);
        ifSet(attemptTimeout, policy::attemptTimeout);
        ifSet(totalTimeout, policy::totalTimeout);
        ifSet(idleTimeout, policy::idleTimeout);
        if (budget != null) {
            budget.applyTo(policy, section.child("budget"));
        }
        if (gate != null) {
            gate.applyTo(policy, section.child("gate"));
        }
        if (pacer != null) {
            pacer.applyTo(policy, section.child("pacer"), pacers);
        }
        if (hedge != null) {
            hedge.applyTo(policy, section.child("hedge"));
        }
        applyRules(policy, section, presetBackoff);
        ifSet(idempotency, policy::idempotency);
        ifSet(maxRetryAfter, policy::maxRetryAfter);
        ifSet(retryAfterMode, policy::retryAfterMode);
        ifSet(afterItem, policy::afterItem);
        ifSet(resetAfter, policy::resetAfter);
        ifSet(outlastInnerRetries, policy::outlastInnerRetries);
        if (wrapFinalError) {
            policy.wrapFinalError();
        }
        if (logEvents) {
            policy.listener(RetryListener.logging());
        }
        return section.checked(policy::build).toBuilder();
    }

    private void applyAttempts(RetryPolicy.Builder policy, Section section) {
        if ("unlimited".equalsIgnoreCase(maxAttempts)) {
            policy.unlimitedAttempts();
        } else if (maxAttempts != null && !maxAttempts.isEmpty()) {
            try {
                policy.maxAttempts(Integer.parseInt(maxAttempts));
            } catch (NumberFormatException notAnInteger) {
                throw section.invalid("max-attempts", "It must be a whole number from 1 to 2147483647, or unlimited");
            }
        }
    }

    private void applyRules(RetryPolicy.Builder policy, Section section, Backoff defaults) {
        List<Located> also = alsoRetry.inOrder(section.child("also-retry"));
        List<Located> only = retryOnly.inOrder(section.child("retry-only"));
        List<Located> never = neverRetry.inOrder(section.child("never-retry"));
        for (Located veto : never) {
            String key = veto.rule().firstAdjustment();
            if (key != null) {
                throw veto.section().invalid(key, "A rule under never-retry only matches. Move it to also-retry");
            }
        }
        toRules(also, defaults).forEach(policy::alsoRetry);
        toRules(never, defaults).forEach(policy::neverRetry);
        if (!only.isEmpty()) {
            policy.retryOnly(toRules(only, defaults).toArray(RetryRule[]::new));
        }
        UselessRules.refuseHidden(also, never);
        // Its first rule has an effect even if it never applies, because it replaces the default one.
        UselessRules.refuseHidden(only, List.of());
        List<Located> adjusted = only.stream()
                .filter(located -> located.rule().firstAdjustment() != null)
                .toList();
        UselessRules.refuseHidden(
                adjusted, Stream.concat(never.stream(), also.stream()).toList());
    }

    private static Stream<RetryRule> toRules(List<Located> group, Backoff defaults) {
        return group.stream().flatMap(located -> located.rule().toRules(located.section(), defaults).stream());
    }
}

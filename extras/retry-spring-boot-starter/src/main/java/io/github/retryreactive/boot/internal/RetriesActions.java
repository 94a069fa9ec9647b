package io.github.retryreactive.boot.internal;

import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_BAD_REQUEST;
import static org.springframework.boot.actuate.endpoint.web.WebEndpointResponse.STATUS_NOT_FOUND;

import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.RetryPolicies;
import io.github.retryreactive.internal.log.EventText;
import io.github.retryreactive.internal.log.Log;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;

/**
 * Adds the operations that change a policy to {@link RetriesEndpoint}, over HTTP. They are a bean of their own, behind a key of
 * ours, because Boot's access settings cannot serve as an opt-in: applications already set them to unrestricted, or {@code
 * enabled: true}, for the endpoint that only reads.
 */
@EndpointWebExtension(endpoint = RetriesEndpoint.class)
public final class RetriesActions {
    private static final String DISABLE = "disable-retries";
    private static final String ENABLE = "enable-retries";
    private static final String RESET = "reset";
    private static final String OPEN_BREAKER = "open-breaker";
    private static final String RESET_BREAKER = "reset-breaker";
    private static final List<String> FOR_ONE = List.of(DISABLE, ENABLE, RESET, OPEN_BREAKER, RESET_BREAKER);

    // Actuator ignores a policy that is named in the body, so these must not share the names above.
    private static final String DISABLE_ALL = "disable-all-retries";
    private static final String ENABLE_ALL = "enable-all-retries";
    private static final List<String> FOR_ALL = List.of(DISABLE_ALL, ENABLE_ALL);

    private final RetriesEndpoint endpoint;
    private final RetryPolicies policies;

    /** Answers each action with what the endpoint then shows. */
    public RetriesActions(RetriesEndpoint endpoint, RetryPolicies policies) {
        this.endpoint = endpoint;
        this.policies = policies;
    }

    /** Disables or enables the retries of every configured policy. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> changeAll(String action, SecurityContext caller) {
        if (!FOR_ALL.contains(action)) {
            return error(
                    STATUS_BAD_REQUEST,
                    "'" + action + "' is not an action for all policies. Name a policy in the path, or use one of "
                            + FOR_ALL);
        }
        String forEach = action.equals(ENABLE_ALL) ? ENABLE : DISABLE;
        policies.names().forEach(name -> switchRetries(policies.get(name), forEach, caller));
        return new WebEndpointResponse<>(endpoint.policies());
    }

    /** Changes one policy. Actuator lets a field of the body replace a selector, so this one has a name that no body would have. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> change(
            @Selector String policyInPath, String action, SecurityContext caller) {
        String declared = endpoint.declaredName(policyInPath).orElse(null);
        if (declared == null) {
            return error(STATUS_NOT_FOUND, "No retry policy is named '" + policyInPath + "'");
        }
        RetryPolicy policy = policies.get(declared);
        switch (action) {
            case DISABLE, ENABLE -> switchRetries(policy, action, caller);
            case RESET -> {
                policy.reset();
                log(policy, "the policy was reset", caller);
            }
            case OPEN_BREAKER, RESET_BREAKER -> {
                if (!(policy.gate().orElse(null) instanceof CircuitBreakerGate breaker)) {
                    return error(STATUS_BAD_REQUEST, "The policy '" + declared + "' has no circuit breaker");
                }
                if (action.equals(RESET_BREAKER)) {
                    breaker.reset();
                    log(policy, "the circuit breaker was reset", caller);
                } else if (!breaker.isForcedOpen()) {
                    breaker.forceOpen();
                    log(policy, "the circuit breaker was forced open", caller);
                }
            }
            default -> {
                return error(
                        STATUS_BAD_REQUEST, "'" + action + "' is not an action for one policy. Use one of " + FOR_ONE);
            }
        }
        return new WebEndpointResponse<>(endpoint.report(declared));
    }

    /** The policy logs this change itself, so the only thing left to log is who asked for it. */
    private static void switchRetries(RetryPolicy policy, String action, SecurityContext caller) {
        boolean enable = action.equals(ENABLE);
        if (enable != policy.retriesEnabled() && caller.getPrincipal() != null) {
            log(policy, action + " was requested", caller);
        }
        if (enable) {
            policy.enableRetries();
        } else {
            policy.disableRetries();
        }
    }

    private static void log(RetryPolicy policy, String change, SecurityContext caller) {
        Principal principal = caller.getPrincipal();
        String who = principal == null ? "" : " by '" + EventText.escape(String.valueOf(principal.getName())) + "'";
        Log.warn(EventText.about(policy.name(), change + " through Actuator" + who));
    }

    /** Has a body of its own, because Boot leaves an exception's message out of the response by default. */
    private static WebEndpointResponse<Map<String, Object>> error(int status, String cause) {
        return new WebEndpointResponse<>(Map.of("error", EventText.escape(cause)), status);
    }
}

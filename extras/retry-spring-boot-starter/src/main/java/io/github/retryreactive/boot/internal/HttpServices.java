package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Targets;
import io.github.retryreactive.boot.Idempotent;
import io.github.retryreactive.boot.NoRetry;
import io.github.retryreactive.boot.RetryPolicies;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.lang.reflect.Method;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.service.invoker.HttpRequestValues;
import org.springframework.web.service.registry.HttpServiceProxyRegistry;

/** Adds each policy's filter to the HTTP service groups that its {@code http-services} names, with any targets that name the group. Needs Spring 7. */
public final class HttpServices implements WebClientHttpServiceGroupConfigurer, SmartInitializingSingleton {
    private final Map<String, ConfiguredPolicy> configured;
    private final Supplier<RetryPolicies> policies;
    private final NamedTargets targets;
    private final ObjectProvider<HttpServiceProxyRegistry> registries;
    private final ObjectProvider<LoadBalancedClients> balanced;
    private final ConfigurableListableBeanFactory beans;
    private final Map<String, String> policyByGroup = new TreeMap<>();
    private final Map<String, ConfiguredTargets> targetsByGroup;
    private final Set<String> attached = new HashSet<>();
    private final List<GroupTargets> routed = new ArrayList<>();

    /** Refuses a group that two policies name. */
    public HttpServices(
            Configured configured,
            Supplier<RetryPolicies> policies,
            NamedTargets targets,
            ObjectProvider<HttpServiceProxyRegistry> registries,
            ObjectProvider<LoadBalancedClients> balanced,
            ConfigurableListableBeanFactory beans) {
        this.configured = configured.policies();
        this.policies = policies;
        this.targets = targets;
        this.targetsByGroup = configured.targetsByGroup();
        this.registries = registries;
        this.balanced = balanced;
        this.beans = beans;
        this.configured.forEach((name, policy) -> policy.httpServices().forEach(group -> {
            String other = policyByGroup.put(group, name);
            if (other != null) {
                throw policy.invalidHttpServices(
                        "The group '" + group + "' already has the policy '" + other + "', and can have only one");
            }
        }));
    }

    /** After Boot's and Spring Cloud's configurers, and before those that have no order, whose filters then run for each attempt. */
    @Override
    public int getOrder() {
        return 1000;
    }

    @Override
    public void configureGroups(Groups<WebClient.Builder> groups) {
        balanced.ifAvailable(clients -> groups.forEachClient((group, client) -> clients.prepare(client)));
        configured.forEach((name, policy) -> groups.filterByName(
                        policy.httpServices().toArray(String[]::new))
                .forEachGroup((group, client, proxies) -> {
                    WebClientRetry options = withTargets(optionsOf(name, policy), group.name(), client);
                    client.filter(
                            policy.refresh == null
                                    ? options.filter()
                                    : new RefreshingFilter(options, policy.refresh, beans));
                    proxies.httpRequestValuesProcessor(
                            (method, parameters, arguments, request) -> applyAnnotations(method, request));
                    attached.add(group.name());
                }));
    }

    private WebClientRetry optionsOf(String name, ConfiguredPolicy policy) {
        WebClientRetry plain = WebClientRetry.of(policies.get().get(name));
        WebClientRetry keyed = switch (policy.properties.idempotencyKeys()) {
            case NONE -> plain;
            case PLAIN -> plain.idempotencyKeys();
            case QUOTED -> plain.quotedIdempotencyKeys();
        };
        String header = policy.properties.attemptHeader();
        WebClientRetry numbered =
                StringUtils.hasText(header) ? policy.section.checked(() -> keyed.attemptHeader(header)) : keyed;
        return policy.properties.propagate() ? numbered.propagate() : numbered;
    }

    private WebClientRetry withTargets(WebClientRetry options, String group, WebClient.Builder client) {
        ConfiguredTargets settings = targetsByGroup.get(group);
        if (settings == null) {
            return options;
        }
        Targets<URI> bases = targets.get(settings.name);
        GroupTargets route = new GroupTargets(group, client, settings, bases);
        route.replaceBalancer();
        routed.add(route);
        return options.targets(bases);
    }

    private static void applyAnnotations(Method method, HttpRequestValues.Builder request) {
        Map<String, Object> attributes = new HashMap<>();
        if (AnnotatedElementUtils.hasAnnotation(method, Idempotent.class)) {
            WebClientRetry.idempotent().accept(attributes);
        }
        if (AnnotatedElementUtils.hasAnnotation(method, NoRetry.class)) {
            WebClientRetry.noRetries().accept(attributes);
        }
        attributes.forEach(request::addAttribute);
    }

    /** Stops start-up if a named group got no filter, or would not call its targets. */
    @Override
    public void afterSingletonsInstantiated() {
        if (policyByGroup.isEmpty()) {
            return;
        }
        // Asking for the registry configures the groups, even in a lazy application.
        Set<String> known = new TreeSet<>();
        registries.forEach(registry -> known.addAll(registry.getGroupNames()));
        for (ConfiguredPolicy policy : configured.values()) {
            for (String group : policy.httpServices()) {
                if (!attached.contains(group)) {
                    throw policy.invalidHttpServices(
                            known.contains(group)
                                    ? "The group '" + group
                                            + "' uses RestClient, which cannot take this policy."
                                            + " Set clientType = WEB_CLIENT in its @ImportHttpServices"
                                    : "No HTTP service group is named '" + group + "'. The groups are " + known);
                }
            }
        }
        routed.forEach(GroupTargets::checkBaseUrl);
    }
}

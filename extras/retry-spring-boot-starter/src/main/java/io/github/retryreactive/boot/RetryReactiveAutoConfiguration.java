package io.github.retryreactive.boot;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.Configured;
import io.github.retryreactive.boot.internal.ConfiguredRefresh;
import io.github.retryreactive.boot.internal.HttpServices;
import io.github.retryreactive.boot.internal.LoadBalancedClients;
import io.github.retryreactive.boot.internal.NamedTargets;
import io.github.retryreactive.boot.internal.PolicyReader;
import io.github.retryreactive.boot.internal.RetriedPostProcessor;
import io.github.retryreactive.boot.internal.RetriesActions;
import io.github.retryreactive.boot.internal.RetriesEndpoint;
import io.github.retryreactive.boot.internal.RetriesHealth;
import io.github.retryreactive.boot.internal.StopCounters;
import io.github.retryreactive.boot.internal.Switch;
import io.github.retryreactive.boot.internal.TransactionPostProcessor;
import io.github.retryreactive.boot.internal.UselessRules;
import io.github.retryreactive.micrometer.RetryMetrics;
import io.github.retryreactive.micrometer.RetryTracing;
import io.github.retryreactive.reactor.server.RetryWebFilter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.web.service.registry.HttpServiceProxyRegistry;

/**
 * Builds the configured policies and targets, and makes them beans. It attaches a policy only where {@code http-services} or {@link
 * Retried} names it. The manual's page on Spring Boot shows how to use it, and these are the finer points.
 *
 * <h2>Names and environment variables</h2>
 *
 * <p>Properties are read once, at start-up. Write a duration as {@code 200ms} or {@code PT0.2S}; a bare number means
 * milliseconds. A name with dots is written {@code "[api.example.com]"} in a file, and Boot has no variable for it.
 *
 * <p>A variable such as {@code RETRYREACTIVE_POLICIES_ORDERSERVICE_ALSORETRY_STATUSES=500,507} changes the file's {@code
 * order-service}, which keeps its name. If no file names the policy, it is called {@code orderservice}. A rule in a list has its
 * index, as in {@code ALSORETRY_RULES_0_ATMOST}, and such variables replace the file's whole list. Pacers and targets follow
 * the same rules, as in {@code RETRYREACTIVE_PACERS_LANGUAGEMODEL_ALSOMAXRATE_0_ATTEMPTS} and {@code
 * RETRYREACTIVE_TARGETS_WEATHER_INORDER}.
 *
 * <h2>What stops start-up</h2>
 *
 * <p>The report names the property, and the line or the variable that it came from. It leaves out a URI, which may hold a
 * password.
 *
 * <ul>
 *   <li>A misspelt key, an impossible value, or a key that the chosen {@code type} does not take.
 *   <li>Two names that Boot cannot tell apart, such as {@code db-1-1} and {@code db-11}. It ignores dashes and case.
 *   <li>An HTTP service group that is unknown, uses {@code RestClient}, is named by two policies, or has a {@code base-url} that is
 *       under none of its targets.
 *   <li>A {@code refresh-on} whose bean is not a singleton {@code Publisher}, or whose policy has neither a group nor a {@link
 *       Retried} method.
 *   <li>A rule that matches nothing, or only what {@code never-retry} or an earlier rule has taken.
 *   <li>Under {@code preset: transaction}, a rule without {@code had-no-effect}. It does not need that key if its failures can
 *       show it by themselves, as a 429 or a conflict does, or if an {@link Idempotent} method uses the policy.
 * </ul>
 *
 * <p>Where the starter cannot be sure that a rule is useless, it logs a warning instead. That is so for a class as wide as {@code
 * IOException}, when the application has a customizer or a classifier, under a plain {@code idempotency: never}, and when another
 * profile or a variable switches a rule off.
 *
 * <h2>The order of a group's filters</h2>
 *
 * <p>A filter that your own {@code WebClientHttpServiceGroupConfigurer} adds runs again for each attempt. If your filter turns
 * statuses into exceptions, it should see only the final response, so give its configurer an {@code @Order} below 1000. Filters
 * from a {@code WebClientCustomizer} run once for each call.
 *
 * <h2>Spring Cloud LoadBalancer</h2>
 *
 * <p>The starter runs the balancer after the last filter that retries, so that a retry can reach a healthy replica.
 *
 * <ul>
 *   <li>Filters before the retry filter see the service's name. Those that you add after it to a {@code @LoadBalanced} builder see
 *       the instance's address.
 *   <li>A POST goes to another instance if its connection was refused, and is retried if the balancer had no instance.
 *   <li>All calls share the balancer's rotation, so under load a retry can still draw the instance that failed.
 *   <li>A group that has targets uses them in place of the balancer. Do not give targets to a filter on a {@code @LoadBalanced}
 *       builder, because the balancer would take their hosts for the names of services.
 *   <li>The starter warns if Spring Cloud's own retries are enabled.
 *   <li>To the retry filter, a destination of {@code policyPerDestination} is a whole service, so a breaker for each instance needs
 *       a second filter. Give that one the timeout, so that an instance which hangs opens its breaker. The first filter must
 *       outlast the second, or a call ends when it draws an instance whose breaker is open.
 * </ul>
 *
 * <h2>Actuator</h2>
 *
 * <p>The {@code retries} endpoint shows each policy's {@code settings} under the names of the builder's methods. There, {@code
 * pacer} has the limits, {@code share} and {@code adaptive}, and its {@code maxRates} gives every limit on the rate by its period.
 * For a policy with {@code up-to}, the limits are those of its share.
 *
 * <p>A policy's {@code state} has {@code retriesEnabled}, and these keys for the parts that it has:
 *
 * <ul>
 *   <li>A budget shows {@code budgetBalance}.
 *   <li>A breaker shows {@code circuitBreaker} and {@code forcedOpen}, and a throttle shows {@code refusalProbability}.
 *   <li>A pacer shows its state as {@code pacer}, {@code waiting}, and any learned {@code pace} and {@code concurrency}.
 *   <li>A hedge shows {@code hedgeDelay}.
 * </ul>
 *
 * <p>{@code recentStops} has the {@code window} and the counts {@code byReason}. The window moves in steps of ten seconds, and a
 * reset does not clear it. For every {@code Targets} bean, {@code targets} lists each target's {@code name}, {@code state}, {@code
 * inFlight}, {@code attempts} and {@code failures}. The endpoint shows and changes only the configured policies.
 *
 * <p>The health indicator's details name the degraded policies, and {@code targets.<name>} always counts the targets in each
 * state. One sick replica of three leaves it {@code UP}.
 *
 * <h2>Native images</h2>
 *
 * <p>The hints are tested with Spring's ahead-of-time processing on the JVM. Spring fixes the set of beans when it builds the
 * image, but you can change the values of a policy's keys at run time, except to name another exception class.
 */
@AutoConfiguration
@Import(PolicyBeans.class)
public final class RetryReactiveAutoConfiguration {
    private static final String WEB_CLIENT_GROUPS =
            "org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer";

    RetryReactiveAutoConfiguration() {}

    @Bean
    Configured retryReactiveConfiguration(Environment environment) {
        return new PolicyReader(environment).read();
    }

    @Bean(PolicyBeans.TARGETS_FACTORY)
    @Lazy(false)
    NamedTargets namedTargets(Configured configured, ListableBeanFactory beans) {
        return new NamedTargets(configured.targets(), beans);
    }

    /** Never lazy, so that meters exist before the first call, and a customizer's mistake stops start-up. */
    @Bean(PolicyBeans.FACTORY)
    @Lazy(false)
    RetryPolicies retryPolicies(
            Configured configured,
            ObjectProvider<FailureClassifier> classifierBeans,
            ObjectProvider<RetryPolicyCustomizer> customizerBeans,
            ObjectProvider<PolicyMonitor> monitorBeans,
            ObjectProvider<StopCounters> stopCounters,
            ConfigurableListableBeanFactory beans) {
        List<FailureClassifier> classifiers = classifierBeans.orderedStream().toList();
        List<RetryPolicyCustomizer> customizers =
                customizerBeans.orderedStream().toList();
        List<PolicyMonitor> monitors = monitorBeans.orderedStream().toList();
        Map<String, RetryPolicy> policies = new HashMap<>();
        configured.policies().forEach((name, settings) -> {
            RetryPolicy.Builder builder = settings.builder();
            classifiers.forEach(builder::classifier);
            customizers.forEach(customizer -> customizer.customize(name, builder));
            stopCounters.ifAvailable(stops -> builder.listener(stops.listenerFor(name)));
            RetryPolicy policy = builder.build();
            for (PolicyMonitor monitor : monitors) {
                policy = monitor.monitor(policy);
            }
            policies.put(name, policy);
        });
        return new RetryPolicies(policies, beans);
    }

    /** Runs last, because customizers and annotated methods can give a rule its effect. */
    @Bean
    @Lazy(false)
    SmartInitializingSingleton retryReactiveRuleCheck(
            Configured configured, RetryPolicies policies, RetriedPostProcessor methods, ListableBeanFactory beans) {
        // A policy does not show whether a customizer has given it a classifier.
        boolean mayHaveClassifiers = beans.getBeanNamesForType(FailureClassifier.class).length > 0
                || beans.getBeanNamesForType(RetryPolicyCustomizer.class).length > 0;
        return () -> configured
                .policies()
                .forEach((name, settings) ->
                        UselessRules.checkTransaction(settings, policies.get(name), mayHaveClassifiers, methods));
    }

    /** Runs last, because a refresh bean may depend on the client that it refreshes. */
    @Bean
    @Lazy(false)
    SmartInitializingSingleton retryReactiveRefreshCheck(
            Configured configured, RetriedPostProcessor methods, ConfigurableListableBeanFactory beans) {
        return () -> configured.policies().values().forEach(policy -> ConfiguredRefresh.check(policy, methods, beans));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static RetriedPostProcessor retryReactiveRetriedPostProcessor(
            ConfigurableListableBeanFactory beans, Environment environment) {
        RetriedPostProcessor processor = new RetriedPostProcessor(
                beans, () -> beans.getBean(Configured.class).policies());
        processor.setProxyTargetClass(environment.getProperty("spring.aop.proxy-target-class", Boolean.class, true));
        return processor;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.interceptor.TransactionInterceptor")
    static class Transactions {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionPostProcessor retryReactiveTransactionPostProcessor(ConfigurableListableBeanFactory beans) {
            return new TransactionPostProcessor(beans.getBeanProvider(FailureClassifier.class));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {
                "org.springframework.cloud.client.loadbalancer.LoadBalanced",
                "org.springframework.web.reactive.function.client.WebClient"
            })
    static class LoadBalancer {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static LoadBalancedClients retryReactiveLoadBalancedClients(Environment environment) {
            return new LoadBalancedClients(environment);
        }
    }

    /** Actuator names the indicator after the bean. */
    @Bean
    @Conditional(Switch.Health.class)
    static RetriesHealth retriesHealthIndicator(
            ObjectProvider<RetryPolicies> policies, ObjectProvider<NamedTargets> targets) {
        return new RetriesHealth(policies, targets);
    }

    /** Keeps Micrometer's types out of what must load without them. */
    interface PolicyMonitor {
        RetryPolicy monitor(RetryPolicy policy);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({MeterRegistry.class, RetryMetrics.class})
    static class Metrics {
        /** Looks the registry up late: a condition on it would need an order after classes that moved in Boot 4. */
        @Bean
        PolicyMonitor retryReactivePolicyMonitor(ObjectProvider<MeterRegistry> registries) {
            return policy -> {
                MeterRegistry registry = registries.getIfUnique();
                return registry == null ? policy : RetryMetrics.monitor(registry, policy);
            };
        }

        @Bean
        @Lazy(false)
        SmartInitializingSingleton retryReactiveTargetsMonitor(
                ObjectProvider<MeterRegistry> registries, NamedTargets targets) {
            return () -> targets.all()
                    .forEach((name, list) ->
                            registries.ifUnique(registry -> RetryMetrics.monitorTargets(registry, name, list)));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({ObservationRegistry.class, RetryTracing.class})
    @Conditional(Switch.Tracing.class)
    static class Tracing {
        /** Runs before the meters, whose gauge of the switch would not see a later copy of the policy being disabled. */
        @Bean
        @Order(Ordered.HIGHEST_PRECEDENCE)
        PolicyMonitor retryReactivePolicyTracer(ObjectProvider<ObservationRegistry> registries) {
            return policy -> {
                ObservationRegistry registry = registries.getIfUnique();
                return registry == null
                        ? policy
                        : policy.toBuilder()
                                .listener(RetryTracing.listener(registry))
                                .build();
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Actuator {
        @Bean
        @ConditionalOnAvailableEndpoint
        RetriesEndpoint retryReactiveEndpoint(
                RetryPolicies policies, Configured configured, NamedTargets targets, StopCounters stops) {
            return new RetriesEndpoint(policies, configured, targets, stops);
        }

        @Bean
        @ConditionalOnAvailableEndpoint(endpoint = RetriesEndpoint.class)
        StopCounters retryReactiveStopCounters() {
            return new StopCounters();
        }

        @Bean
        @ConditionalOnAvailableEndpoint(endpoint = RetriesEndpoint.class)
        @Conditional(Switch.WritableEndpoint.class)
        RetriesActions retryReactiveEndpointActions(RetriesEndpoint endpoint, RetryPolicies policies) {
            return new RetriesActions(endpoint, policies);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @Conditional(Switch.ServerFilter.class)
    static class ServerFilter {
        @Bean
        @ConditionalOnMissingBean
        RetryWebFilter retryReactiveWebFilter() {
            return RetryWebFilter.create();
        }
    }

    @Bean
    @Lazy(false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @Conditional(Switch.ServerFilter.class)
    InitializingBean retryReactiveServerFilterRefusal() {
        return () -> {
            throw new IllegalStateException(
                    "retryreactive.server-filter.enabled works only in a WebFlux application, and this one uses servlets");
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = WEB_CLIENT_GROUPS)
    static class WithHttpServices {
        @Bean
        @Lazy(false)
        HttpServices retryReactiveHttpServices(
                Configured configured,
                ObjectProvider<RetryPolicies> policies,
                NamedTargets targets,
                ObjectProvider<HttpServiceProxyRegistry> registries,
                ObjectProvider<LoadBalancedClients> balanced,
                ConfigurableListableBeanFactory beans) {
            return new HttpServices(configured, policies::getObject, targets, registries, balanced, beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingClass(WEB_CLIENT_GROUPS)
    static class WithoutHttpServices {
        @Bean
        @Lazy(false)
        InitializingBean retryReactiveHttpServicesRefusal(Configured configured) {
            return () -> configured.policies().values().forEach(policy -> {
                if (!policy.httpServices().isEmpty()) {
                    throw policy.invalidHttpServices(
                            "HTTP service groups need Spring Boot 4 and spring-boot-starter-webclient. On Boot"
                                    + " 3.5, add WebClientRetry.filter(policy) to the WebClient instead");
                }
            });
        }
    }
}

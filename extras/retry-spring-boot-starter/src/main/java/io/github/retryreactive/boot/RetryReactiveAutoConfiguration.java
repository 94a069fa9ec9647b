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
 * Retried} names it.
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
        RetriesEndpoint retryReactiveEndpoint(RetryPolicies policies, NamedTargets targets, StopCounters stops) {
            return new RetriesEndpoint(policies, targets, stops);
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

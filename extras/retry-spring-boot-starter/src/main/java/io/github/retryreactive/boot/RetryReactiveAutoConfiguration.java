package io.github.retryreactive.boot;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.PolicyReader;
import io.github.retryreactive.micrometer.RetryMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Builds the configured policies and makes them beans. It attaches them to nothing. */
@AutoConfiguration
@Import(PolicyBeans.class)
public final class RetryReactiveAutoConfiguration {
    RetryReactiveAutoConfiguration() {}

    /** Never lazy, so that meters exist before the first call, and a customizer's mistake stops start-up. */
    @Bean(PolicyBeans.FACTORY)
    @Lazy(false)
    RetryPolicies retryPolicies(
            Environment environment,
            ObjectProvider<RetryPolicyCustomizer> customizers,
            ObjectProvider<PolicyMonitor> monitors) {
        PolicyMonitor monitor = monitors.getIfAvailable(() -> policy -> policy);
        Map<String, RetryPolicy> policies = new HashMap<>();
        new PolicyReader(environment).read().forEach((name, builder) -> {
            customizers.orderedStream().forEach(customizer -> customizer.customize(name, builder));
            policies.put(name, monitor.monitor(builder.build()));
        });
        return new RetryPolicies(policies);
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
    }
}

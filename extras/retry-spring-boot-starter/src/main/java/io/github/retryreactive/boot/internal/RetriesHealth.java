package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Targets;
import io.github.retryreactive.boot.RetryPolicies;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.ClassUtils;

/**
 * Makes the health indicator. Boot 4 moved {@code HealthIndicator} and {@code Health} to another package without
 * changing them, so one proxy serves Boot 3.5 and 4.
 */
public final class RetriesHealth implements FactoryBean<Object> {
    private static final List<String> PACKAGES =
            List.of("org.springframework.boot.health.contributor", "org.springframework.boot.actuate.health");

    private final ObjectProvider<RetryPolicies> policies;
    private final ObjectProvider<NamedTargets> targets;
    private final Class<?> indicator;

    /** Refuses to start without Actuator. */
    public RetriesHealth(ObjectProvider<RetryPolicies> policies, ObjectProvider<NamedTargets> targets) {
        this.policies = policies;
        this.targets = targets;
        indicator = indicatorType(RetriesHealth.class.getClassLoader())
                .orElseThrow(() -> new IllegalStateException(
                        "management.health.retries.enabled needs the dependency spring-boot-starter-actuator"));
    }

    private static Optional<Class<?>> indicatorType(@Nullable ClassLoader loader) {
        return PACKAGES.stream()
                .map(name -> name + ".HealthIndicator")
                .filter(name -> ClassUtils.isPresent(name, loader))
                .findFirst()
                .map(name -> ClassUtils.resolveClassName(name, loader));
    }

    static void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        indicatorType(loader).ifPresent(type -> {
            hints.proxies().registerJdkProxy(type);
            for (String name : List.of(".HealthIndicator", ".Health", ".Health$Builder")) {
                hints.reflection()
                        .registerTypeIfPresent(
                                loader, type.getPackageName() + name, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        });
    }

    @Override
    public Class<?> getObjectType() {
        return indicator;
    }

    @Override
    public Object getObject() {
        return Proxy.newProxyInstance(indicator.getClassLoader(), new Class<?>[] {indicator}, this::invoke);
    }

    private Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode", "toString" -> method.invoke(this);
            default -> health(method.getReturnType());
        };
    }

    /**
     * Never DOWN, which would take this instance out of service for another's outage. With no traffic its breaker could
     * not close again either.
     */
    private Object health(Class<?> health) throws ReflectiveOperationException {
        RetryPolicies all = policies.getObject();
        Map<String, Object> details = new TreeMap<>();
        for (String name : all.names()) {
            if (PolicyReport.isDegraded(all.get(name))) {
                details.put(name, PolicyReport.state(all.get(name)));
            }
        }
        boolean degraded = !details.isEmpty();
        for (Map.Entry<String, Targets<?>> list : targets.getObject().all().entrySet()) {
            TargetsReport report = new TargetsReport(list.getValue());
            details.put("targets." + list.getKey(), report.countByState());
            degraded |= !report.hasHealthyTarget();
        }
        Object builder = health.getMethod("status", String.class).invoke(null, degraded ? "DEGRADED" : "UP");
        builder.getClass().getMethod("withDetails", Map.class).invoke(builder, details);
        return builder.getClass().getMethod("build").invoke(builder);
    }
}

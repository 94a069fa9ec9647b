package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.Idempotent;
import io.github.retryreactive.boot.NoRetry;
import io.github.retryreactive.boot.Retried;
import io.github.retryreactive.boot.RetryPolicies;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Proxies the beans that have a {@link Retried} method, and checks those methods at start-up. */
@SuppressWarnings("serial") // Spring's base class is Serializable, but a post-processor is never serialized.
public final class RetriedPostProcessor extends AbstractBeanFactoryAwareAdvisingPostProcessor
        implements SmartInitializingSingleton {
    private final ConfigurableListableBeanFactory beans;
    private final Map<Method, RetriedMethod> methods = new ConcurrentHashMap<>();

    /** Looks the policies up late, because beans that are made as early as a post-processor miss the others. */
    public RetriedPostProcessor(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        advisor = new DefaultPointcutAdvisor(
                new AnnotationMatchingPointcut(null, Retried.class, true), (MethodInterceptor) this::invoke);
        // This puts the retry outside @Transactional, whatever order that has.
        setBeforeExistingAdvisors(true);
    }

    private Object invoke(MethodInvocation invocation) {
        Object target = invocation.getThis();
        Method method =
                AopUtils.getMostSpecificMethod(invocation.getMethod(), target == null ? null : target.getClass());
        ProxyMethodInvocation rest = (ProxyMethodInvocation) invocation;
        // An invocation remembers how far it has got, so each attempt needs a copy to pass the inner advice again.
        return retried(method)
                .retrying(() -> Objects.requireNonNull(
                        rest.invocableClone(rest.getArguments().clone()).proceed(),
                        () -> nameOf(method) + " returned null"));
    }

    /** Checks the beans that are lazy too, without making them. */
    @Override
    public void afterSingletonsInstantiated() {
        for (String bean : beans.getBeanDefinitionNames()) {
            for (Method method : methodsOf(bean)) {
                if (AnnotatedElementUtils.hasAnnotation(method, Retried.class)) {
                    retried(method);
                }
            }
        }
    }

    private Method[] methodsOf(String bean) {
        try {
            Class<?> type = AutoProxyUtils.determineTargetClass(beans, bean);
            return type == null || !AnnotationUtils.isCandidateClass(type, Retried.class)
                    ? new Method[0]
                    : ReflectionUtils.getUniqueDeclaredMethods(
                            ClassUtils.getUserClass(type), ReflectionUtils.USER_DECLARED_METHODS);
        } catch (RuntimeException | LinkageError unloadable) {
            // A lazy bean may name classes that are absent. Spring reports that if the bean is ever used.
            return new Method[0];
        }
    }

    private RetriedMethod retried(Method method) {
        // Not computeIfAbsent: looking the policies up may make beans that call other retried methods.
        RetriedMethod retried = methods.get(method);
        if (retried == null) {
            try {
                retried = RetriedMethod.of(method.getReturnType(), policyOf(method));
            } catch (IllegalArgumentException refusal) {
                throw new IllegalStateException(
                        "@Retried cannot apply to " + nameOf(method) + ". " + refusal.getMessage(), refusal);
            }
            methods.put(method, retried);
        }
        return retried;
    }

    private RetryPolicy policyOf(Method method) {
        boolean isFinal = Modifier.isFinal(method.getModifiers()) && !Proxy.isProxyClass(method.getDeclaringClass());
        if (isFinal || Modifier.isPrivate(method.getModifiers()) || Modifier.isStatic(method.getModifiers())) {
            throw new IllegalArgumentException("A proxy cannot intercept a private, static or final method");
        }
        if (AnnotatedElementUtils.hasAnnotation(method, NoRetry.class)) {
            throw new IllegalArgumentException("It also has @NoRetry. Remove one of the two");
        }
        Retried retried = Objects.requireNonNull(AnnotatedElementUtils.findMergedAnnotation(method, Retried.class));
        RetryPolicy policy = beans.getBean(RetryPolicies.class).get(retried.value());
        return AnnotatedElementUtils.hasAnnotation(method, Idempotent.class)
                ? policy.toBuilder().idempotency(Idempotency.ALWAYS).build()
                : policy;
    }

    private static String nameOf(Method method) {
        return ClassUtils.getQualifiedMethodName(method);
    }
}

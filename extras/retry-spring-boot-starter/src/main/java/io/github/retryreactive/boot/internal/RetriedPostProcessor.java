package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.Idempotent;
import io.github.retryreactive.boot.NoRetry;
import io.github.retryreactive.boot.Retried;
import io.github.retryreactive.boot.RetryPolicies;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Effects;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import reactor.util.context.ContextView;

/** Proxies the beans that have a {@link Retried} method, and checks those methods at start-up. */
@SuppressWarnings("serial") // Spring's base class is Serializable, but a post-processor is never serialized.
public final class RetriedPostProcessor extends AbstractBeanFactoryAwareAdvisingPostProcessor
        implements SmartInitializingSingleton {
    static final String SPRING_TX = "org.springframework.transaction.interceptor.TransactionInterceptor";

    private final boolean hasSpringTx =
            ClassUtils.isPresent(SPRING_TX, getClass().getClassLoader());
    private final ConfigurableListableBeanFactory beans;
    private final Supplier<Map<String, ConfiguredPolicy>> configured;
    private final Map<Method, Prepared> methods = new ConcurrentHashMap<>();
    private final Set<String> proxiedEarly = ConcurrentHashMap.newKeySet();
    private final PointcutAdvisor retry =
            new DefaultPointcutAdvisor(new RetriedPointcut(), (MethodInterceptor) this::invoke);

    private record Prepared(
            Supplier<RetriedMethod> method, Idempotency idempotency, boolean isForTransactions, boolean isNoRetry) {}

    /** Looks the policies up late, because beans that are made as early as a post-processor miss the others. */
    public RetriedPostProcessor(
            ConfigurableListableBeanFactory beans, Supplier<Map<String, ConfiguredPolicy>> configured) {
        this.beans = beans;
        this.configured = configured;
        advisor = retry;
        // This puts the retry outside @Transactional, whatever order that has.
        setBeforeExistingAdvisors(true);
    }

    /** An earlier try to make the bean may have failed after its early proxy was made. */
    @Override
    public @Nullable Object postProcessBeforeInstantiation(Class<?> type, String name) {
        proxiedEarly.remove(name);
        return null;
    }

    /** A bean in a dependency cycle gets its proxy here, and Spring keeps that proxy only if nobody makes another. */
    @Override
    public Object getEarlyBeanReference(Object bean, String name) {
        proxiedEarly.add(name);
        return withRetry(bean, name);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return proxiedEarly.remove(name) ? bean : withRetry(bean, name);
    }

    private Object withRetry(Object bean, String name) {
        Object processed = super.postProcessAfterInitialization(bean, name);
        if (processed instanceof Advised proxy && proxy.indexOf(retry) == 0) {
            CachedMethods.moveRetryInsideCache(proxy, retry);
        }
        return processed;
    }

    private Object invoke(MethodInvocation invocation) {
        Object target = invocation.getThis();
        Method method =
                AopUtils.getMostSpecificMethod(invocation.getMethod(), target == null ? null : target.getClass());
        ProxyMethodInvocation rest = (ProxyMethodInvocation) invocation;
        Prepared prepared = retried(method);
        MethodRuns runs = new MethodRuns();
        RetriedMethod.Attempts attempts = (attempt, context) -> {
            describe(attempt, prepared, rest, context);
            // An invocation remembers how far it has got, so each attempt needs a copy to pass the inner advice again.
            return runs.run(
                    attempt,
                    () -> Objects.requireNonNull(
                            rest.invocableClone(rest.getArguments().clone()).proceed(),
                            () -> nameOf(method) + " returned null"));
        };
        return prepared.method().get().retrying(attempts, runs::blocks);
    }

    /** Tells an attempt what bears on repeating it and cannot be read from its error. */
    private void describe(
            AttemptRecord attempt, Prepared prepared, ProxyMethodInvocation invocation, ContextView context) {
        if (prepared.isNoRetry()) {
            // A policy of one attempt would leave the retrying to the layers around it, which @NoRetry does not.
            attempt.addEffects(Effects.NONE.with(Effects.Kind.NO_RETRIES));
        }
        RetriedArguments.watch(
                invocation.getArguments(),
                attempt,
                () -> hasSpringTx && TransactionOfCaller.isTransactional(invocation));
        if (hasSpringTx) {
            TransactionOfCaller.join(
                    invocation, context, attempt, prepared.idempotency(), prepared.isForTransactions());
        }
    }

    @Override
    public void afterSingletonsInstantiated() {
        retriedMethods().forEach(this::retried);
    }

    /** Returns true if an {@link Idempotent} method uses a policy. */
    boolean hasIdempotentMethodUnder(String policy) {
        return methodsUnder(policy).anyMatch(method -> AnnotatedElementUtils.hasAnnotation(method, Idempotent.class));
    }

    boolean hasMethodUnder(String policy) {
        return methodsUnder(policy).findAny().isPresent();
    }

    private Stream<Method> methodsUnder(String policy) {
        return retriedMethods().stream().filter(method -> isUnder(method, policy));
    }

    private static boolean isUnder(Method method, String policy) {
        return Names.relaxed(policyNameOf(method)).equals(Names.relaxed(policy));
    }

    /** Looks at the beans that are lazy too, without making them. */
    private List<Method> retriedMethods() {
        List<Method> found = new ArrayList<>();
        for (String bean : beans.getBeanDefinitionNames()) {
            Class<?> type;
            List<Method> retried;
            try {
                type = AutoProxyUtils.determineTargetClass(beans, bean);
                retried = methodsOf(type).stream()
                        .filter(method -> RetriedPointcut.annotationOf(method) != null)
                        .toList();
            } catch (RuntimeException | LinkageError unloadable) {
                // A lazy bean may name classes that are absent. Spring reports that if the bean is ever used.
                continue;
            }
            if (retried.isEmpty() && type != null && AnnotatedElementUtils.hasAnnotation(type, Retried.class)) {
                throw new IllegalStateException("@Retried cannot apply to " + type.getName()
                        + ". It declares no method that returns " + RetriedMethod.TYPES
                        + ". To retry an inherited method, override it");
            }
            found.addAll(retried);
        }
        return found;
    }

    /** Returns a class's methods with those that it inherits. An interface's are listed by {@code getMethods} only. */
    static List<Method> methodsOf(@Nullable Class<?> type) {
        if (type == null || !AnnotationUtils.isCandidateClass(type, Retried.class)) {
            return List.of();
        }
        return List.of(
                type.isInterface()
                        ? type.getMethods()
                        : ReflectionUtils.getUniqueDeclaredMethods(
                                ClassUtils.getUserClass(type), ReflectionUtils.USER_DECLARED_METHODS));
    }

    private Prepared retried(Method method) {
        // Not computeIfAbsent: looking the policies up may make beans that call other retried methods.
        Prepared prepared = methods.get(method);
        if (prepared == null) {
            try {
                RetryPolicy policy = policyOf(method);
                ConfiguredPolicy settings = configured.get().get(policy.name());
                prepared = new Prepared(
                        operatorFor(method, policy),
                        policy.idempotency(),
                        settings != null && settings.properties.preset() == Preset.TRANSACTION,
                        AnnotatedElementUtils.hasAnnotation(method, NoRetry.class));
            } catch (IllegalArgumentException refusal) {
                throw new IllegalStateException(
                        "@Retried cannot apply to " + nameOf(method) + ". " + refusal.getMessage(), refusal);
            }
            methods.put(method, prepared);
        }
        return prepared;
    }

    private Supplier<RetriedMethod> operatorFor(Method method, RetryPolicy policy) {
        Class<?> type = method.getReturnType();
        RetriedMethod plain = RetriedMethod.of(type, policy, null);
        for (ConfiguredPolicy settings : configured.get().values()) {
            if (settings.refresh != null && isUnder(method, settings.name)) {
                return settings.refresh.onceBeanExists(
                        beans,
                        plain,
                        (rule, publisher) ->
                                RetriedMethod.of(type, policy, new RetriedMethod.Refresh(rule, publisher)));
            }
        }
        return () -> plain;
    }

    private RetryPolicy policyOf(Method method) {
        boolean isFinal = Modifier.isFinal(method.getModifiers()) && !Proxy.isProxyClass(method.getDeclaringClass());
        if (isFinal || Modifier.isPrivate(method.getModifiers()) || Modifier.isStatic(method.getModifiers())) {
            throw new IllegalArgumentException("A proxy cannot intercept a private, static or final method");
        }
        RetryPolicy policy = beans.getBean(RetryPolicies.class).get(policyNameOf(method));
        if (AnnotatedElementUtils.hasAnnotation(method, NoRetry.class)) {
            if (AnnotatedElementUtils.hasAnnotation(method, Retried.class)) {
                throw new IllegalArgumentException("It also has @NoRetry. Remove one of the two");
            }
            policy = policy.toBuilder().maxAttempts(1).noHedge().build();
        }
        return AnnotatedElementUtils.hasAnnotation(method, Idempotent.class)
                ? policy.toBuilder().idempotency(Idempotency.ALWAYS).build()
                : policy;
    }

    private static String policyNameOf(Method method) {
        return Objects.requireNonNull(RetriedPointcut.annotationOf(method)).value();
    }

    private static String nameOf(Method method) {
        return ClassUtils.getQualifiedMethodName(method);
    }
}

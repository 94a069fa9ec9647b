package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryRule;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * A policy's {@code refresh-on}. Its bean often depends on the client that it refreshes, so the client must be made without it.
 * A publisher that looked the bean up later would not do: {@code refreshOn} shares a refresh by the publisher's identity, and the
 * application may give the same bean to a client of its own.
 */
public final class ConfiguredRefresh {
    private final RetryRule rule;
    private final String bean;
    private final Section section;

    ConfiguredRefresh(RetryRule rule, String bean, Section section) {
        this.rule = rule;
        this.bean = bean;
        this.section = section;
    }

    /** Stops start-up if a policy's refresh cannot take effect. It makes a lazy refresh bean, so that no call has to. */
    public static void check(
            ConfiguredPolicy policy, RetriedPostProcessor methods, ConfigurableListableBeanFactory beans) {
        ConfiguredRefresh refresh = policy.refresh;
        if (refresh == null) {
            return;
        }
        if (policy.httpServices().isEmpty() && !methods.hasMethodUnder(policy.name)) {
            throw refresh.section.invalid(
                    "bean",
                    "It applies only to the groups under http-services and to @Retried methods, and this policy has"
                            + " neither. For a WebClient that you build yourself, call refreshOn on WebClientRetry.of(policy)");
        }
        refresh.publisherIn(beans);
    }

    Map<String, String> report() {
        return Map.of("bean", bean, "rule", rule.toString());
    }

    /** Supplies the plain operator until the bean exists, and from then on one that refreshes. */
    <T> Supplier<T> onceBeanExists(
            ConfigurableListableBeanFactory beans, T plain, BiFunction<RetryRule, Publisher<?>, T> refreshing) {
        AtomicReference<@Nullable T> made = new AtomicReference<>();
        return () -> {
            T operator = made.get();
            if (operator == null && existsIn(beans)) {
                // Threads that race here make equal operators, which share the refresh.
                operator = refreshing.apply(rule, publisherIn(beans));
                made.set(operator);
            }
            return operator == null ? plain : operator;
        };
    }

    /** A call must not make the bean, because the bean, or one that it needs, may be making that call in its constructor. */
    private boolean existsIn(ConfigurableListableBeanFactory beans) {
        return Stream.concat(Stream.of(bean), Stream.of(beans.getAliases(bean))).anyMatch(beans::containsSingleton);
    }

    private Publisher<?> publisherIn(ConfigurableListableBeanFactory beans) {
        if (!beans.containsLocalBean(bean)) {
            throw section.invalid("bean", "No bean has this name");
        }
        if (!beans.isSingleton(bean)) {
            throw section.invalid("bean", "The bean must be a singleton, so that all calls share one refresh");
        }
        Object found = beans.getBean(bean);
        if (found instanceof Publisher<?> publisher) {
            return publisher;
        }
        throw section.invalid(
                "bean",
                "The bean must be a Publisher, such as a Mono or a Flowable, but is a "
                        + found.getClass().getName());
    }
}

package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Targets;
import java.net.URI;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.ResolvableType;

/**
 * The application's targets: those that the properties list, and its own {@link Targets} beans. It asks for such a bean only
 * when that is needed, because the bean may depend on a policy or a client.
 */
public final class NamedTargets implements InitializingBean {
    /** The type of the beans that an HTTP client can use. */
    public static final ResolvableType OF_URIS = ResolvableType.forClassWithGenerics(Targets.class, URI.class);

    /** Begins the name of a bean that the starter defines. */
    public static final String BEAN_PREFIX = Names.TARGETS + ".";

    private final Map<String, ConfiguredTargets> configured;
    private final ListableBeanFactory beans;

    /** Finds the application's own targets among its beans. */
    public NamedTargets(Map<String, ConfiguredTargets> configured, ListableBeanFactory beans) {
        this.configured = configured;
        this.beans = beans;
    }

    /** Stops start-up unless each name in the properties has either a list or a bean. */
    @Override
    public void afterPropertiesSet() {
        configured.forEach((name, targets) -> {
            if (targets.isListed()) {
                ownBean(name, ResolvableType.forClass(Targets.class)).ifPresent(bean -> {
                    throw targets.section.invalid(
                            listKeyOf(targets),
                            "The bean '" + bean + "' is targets of the same name. Rename one, or remove this list");
                });
            } else if (ownBean(name, OF_URIS).isEmpty()) {
                throw targets.section.invalid(
                        listKeyOf(targets),
                        "The targets need at least one base URI under spread or in-order, or else a Targets<URI> bean"
                                + " named '" + name + "'");
            }
        });
    }

    private static String listKeyOf(ConfiguredTargets targets) {
        boolean isInOrder = targets.isListed()
                ? targets.section.keysSet().anyMatch("in-order"::equals)
                : targets.section.sourceOf("in-order") != null;
        return isInOrder ? "in-order" : "spread";
    }

    /** Returns the targets that a name in the properties stands for. */
    @SuppressWarnings("unchecked") // The bean was found by its generic type.
    public Targets<URI> get(String name) {
        Targets<URI> listed = Objects.requireNonNull(configured.get(name), name).listed;
        return listed != null
                ? listed
                : (Targets<URI>) beans.getBean(ownBean(name, OF_URIS).orElseThrow());
    }

    /** Returns all targets, of any type. The application's own go by their bean's name. */
    public Map<String, Targets<?>> all() {
        Map<String, Targets<?>> all = new TreeMap<>();
        beans.getBeansOfType(Targets.class, false, true)
                .forEach((bean, targets) ->
                        all.put(bean.startsWith(BEAN_PREFIX) ? bean.substring(BEAN_PREFIX.length()) : bean, targets));
        return all;
    }

    private Optional<String> ownBean(String name, ResolvableType type) {
        return Arrays.stream(beans.getBeanNamesForType(type, false, false))
                .filter(bean -> Names.relaxed(bean).equals(Names.relaxed(name)))
                .findFirst();
    }
}

package io.github.retryreactive.boot;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.Configured;
import io.github.retryreactive.boot.internal.NamedTargets;
import io.github.retryreactive.boot.internal.Names;
import io.github.retryreactive.boot.internal.PolicyReader;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Defines a bean for each policy and each list of targets. Its name is only its qualifier, so that it cannot clash with an application's bean. */
final class PolicyBeans implements ImportBeanDefinitionRegistrar {
    static {
        // An application may have this module on the module path, and optional parts of Spring on the class path.
        // Spring creates this class before it looks at our beans.
        Module own = PolicyBeans.class.getModule();
        if (own.isNamed()) {
            own.addReads(own.getClassLoader().getUnnamedModule());
        }
    }

    static final String FACTORY = "retryReactivePolicies";
    static final String TARGETS_FACTORY = "retryReactiveTargets";

    private final Environment environment;

    PolicyBeans(Environment environment) {
        this.environment = environment;
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
        Configured configured = new PolicyReader(environment).read();
        for (String name : configured.policies().keySet()) {
            registry.registerBeanDefinition(
                    Names.POLICIES + "." + name, beanFrom(FACTORY, name, ResolvableType.forClass(RetryPolicy.class)));
        }
        configured.targets().forEach((name, targets) -> {
            if (targets.isListed()) {
                registry.registerBeanDefinition(
                        NamedTargets.BEAN_PREFIX + name, beanFrom(TARGETS_FACTORY, name, NamedTargets.OF_URIS));
            }
        });
    }

    private static RootBeanDefinition beanFrom(String factory, String name, ResolvableType type) {
        RootBeanDefinition bean = new RootBeanDefinition();
        bean.setTargetType(type);
        bean.setFactoryBeanName(factory);
        bean.setFactoryMethodName("get");
        bean.getConstructorArgumentValues().addIndexedArgumentValue(0, name);
        bean.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
        return bean;
    }
}

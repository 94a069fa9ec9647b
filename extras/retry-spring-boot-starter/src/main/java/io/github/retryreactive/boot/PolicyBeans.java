package io.github.retryreactive.boot;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.Names;
import io.github.retryreactive.boot.internal.PolicyReader;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Defines a bean for each policy. Its name is only its qualifier, so that it cannot clash with an application's bean. */
final class PolicyBeans implements ImportBeanDefinitionRegistrar {
    static final String FACTORY = "retryReactivePolicies";

    private final Environment environment;

    PolicyBeans(Environment environment) {
        this.environment = environment;
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
        for (String name : new PolicyReader(environment).read().keySet()) {
            RootBeanDefinition bean = new RootBeanDefinition();
            bean.setTargetType(RetryPolicy.class);
            bean.setFactoryBeanName(FACTORY);
            bean.setFactoryMethodName("get");
            bean.getConstructorArgumentValues().addIndexedArgumentValue(0, name);
            bean.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
            registry.registerBeanDefinition(Names.POLICIES + "." + name, bean);
        }
    }
}

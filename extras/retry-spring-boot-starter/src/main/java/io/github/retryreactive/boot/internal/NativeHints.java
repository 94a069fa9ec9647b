package io.github.retryreactive.boot.internal;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Tells a native image's build what the starter and the library reach by reflection. */
final class NativeHints implements BeanFactoryInitializationAotProcessor {
    /** The core's classifiers call these classes' getters, since the core cannot depend on them. */
    private static final List<String> CALLED = List.of(
            "java.sql.SQLException",
            "io.r2dbc.spi.R2dbcException",
            "io.grpc.StatusRuntimeException",
            "io.grpc.StatusException",
            "io.grpc.Status",
            "io.grpc.Metadata",
            "io.grpc.Metadata$Key");

    /** The adapters and the starter ask whether these classes are present. */
    private static final List<String> LOOKED_UP = List.of(
            "org.springframework.web.reactive.function.client.WebClientException",
            "retrofit2.HttpException",
            "io.github.retryreactive.rxjava.RxRetry");

    @Override
    public BeanFactoryInitializationAotContribution processAheadOfTime(ConfigurableListableBeanFactory beans) {
        return (generation, code) -> {
            RuntimeHints hints = generation.getRuntimeHints();
            BindableRuntimeHintsRegistrar.forTypes(RetryReactiveProperties.class)
                    .registerHints(hints);
            registerLibrary(hints.reflection(), beans.getBeanClassLoader());
            RetriesHealth.registerHints(hints, beans.getBeanClassLoader());
            new PolicyReader(beans.getBean(Environment.class))
                    .exceptionsNamed()
                    .forEach(type -> hints.reflection().registerType(type));
        };
    }

    private static void registerLibrary(ReflectionHints hints, @Nullable ClassLoader loader) {
        CALLED.forEach(name -> hints.registerTypeIfPresent(loader, name, MemberCategory.INVOKE_PUBLIC_METHODS));
        LOOKED_UP.forEach(name -> hints.registerTypeIfPresent(loader, name));
        if (ClassUtils.isPresent("io.grpc.Metadata", loader)) {
            // The marshallers, which are needed to read a trailer.
            Arrays.stream(ClassUtils.resolveClassName("io.grpc.Metadata", loader)
                            .getFields())
                    .filter(ReflectionUtils::isPublicStaticFinal)
                    .forEach(hints::registerField);
        }
    }
}

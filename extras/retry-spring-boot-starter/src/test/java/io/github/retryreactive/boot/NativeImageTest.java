package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;

import io.github.retryreactive.boot.internal.PacerLimits;
import io.github.retryreactive.boot.internal.PolicyProperties;
import io.github.retryreactive.boot.internal.RetriesActions;
import io.github.retryreactive.boot.internal.TargetsProperties;
import io.github.retryreactive.rxjava.RxRetry;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.stream.Stream;
import javax.security.auth.login.CredentialExpiredException;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.GenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;
import reactor.core.publisher.Mono;

/** Runs Spring's ahead-of-time processing, which is the step before GraalVM's compiler. */
class NativeImageTest {
    private static final TestPropertyValues PROPERTIES = TestPropertyValues.of(
            "retryreactive.policies.forecast.backoff.base=1ms",
            "retryreactive.policies.forecast.never-retry.exceptions=java.net.UnknownHostException",
            "retryreactive.policies.forecast.refresh-on.bean=token",
            "retryreactive.policies.forecast.refresh-on.exceptions=javax.security.auth.login.CredentialExpiredException",
            "retryreactive.endpoint.writable=true",
            "management.endpoints.web.exposure.include=retries",
            "retryreactive.policies.other.preset=interactive",
            "retryreactive.targets.weather.spread=http://a.test,http://b.test",
            "management.health.retries.enabled=true");

    public static class Service {
        @Retried("forecast")
        public Mono<String> call() {
            return Mono.empty();
        }
    }

    @Test
    void whatIsReachedByReflectionHasAHint() throws ReflectiveOperationException {
        RuntimeHints hints = hintsOfAnApplication();

        assertThat(Stream.of(PolicyProperties.class, PacerLimits.class, PacerLimits.Rate.class, TargetsProperties.class)
                        .flatMap(NativeImageTest::recordsIn))
                .allMatch(type -> reflection()
                        .onConstructorInvocation(type.getConstructors()[0])
                        .test(hints));
        assertThat(hints)
                .matches(reflection().onType(UnknownHostException.class))
                .matches(reflection().onType(CredentialExpiredException.class))
                .matches(reflection().onMethodInvocation(RetriesActions.class, "change"))
                .matches(reflection().onType(RxRetry.class))
                .matches(reflection().onMethodInvocation(Service.class, "call"))
                .matches(proxies().forInterfaces(HealthIndicator.class))
                .matches(reflection().onMethodInvocation(Health.class.getMethod("status", String.class)))
                .matches(reflection().onMethodInvocation(Health.Builder.class, "withDetails"));
    }

    private static RuntimeHints hintsOfAnApplication() {
        GenerationContext generation = new DefaultGenerationContext(
                new NameGenerator(ClassName.get(Service.class)), new InMemoryGeneratedFiles());
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            PROPERTIES.applyTo(context);
            context.register(RetryReactiveAutoConfiguration.class, Service.class);
            new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
        }
        return generation.getRuntimeHints();
    }

    private static Stream<Class<?>> recordsIn(Class<?> type) {
        return type.isRecord()
                ? Stream.concat(
                        Stream.of(type),
                        Arrays.stream(type.getRecordComponents()).flatMap(key -> recordsIn(key.getType())))
                : Stream.empty();
    }
}

package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.CircuitBreakerGate;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.reactor.ReactorRetry;
import java.net.ConnectException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ResetTest {
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
            .withPropertyValues("retryreactive.policies.forecast.max-attempts=1");

    @Test
    void itReachesTheApplicationsOwnPolicies() {
        CircuitBreakerGate breaker = CircuitBreakerGate.builder().build();
        application
                .withBean(
                        RetryPolicy.class,
                        () -> RetryPolicy.builder().gate(breaker).build())
                .run(context -> {
                    breaker.forceOpen();
                    context.getBean(RetryPolicies.class).reset();

                    assertThat(breaker.state()).isEqualTo(CircuitBreakerGate.State.CLOSED);
                });
    }

    @Test
    void itCreatesNoLazyBean() {
        application
                .withBean("own", RetryPolicy.class, RetryPolicy.builder()::build, bean -> bean.setLazyInit(true))
                .run(context -> {
                    context.getBean(RetryPolicies.class).reset();

                    assertThat(context.getBeanFactory().containsSingleton("own"))
                            .isFalse();
                });
    }

    @Test
    void itReachesTheTargetsThatAPolicyHasCalled() {
        Targets<String> replicas = Targets.inOrder(List.of("down", "up"));
        application.withBean(Targets.class, () -> replicas).run(context -> {
            RetryPolicies policies = context.getBean(RetryPolicies.class);
            Mono<String> call = ReactorRetry.of(policies.get("forecast"))
                    .across(
                            replicas,
                            replica -> replica.equals("up") ? Mono.just(replica) : Mono.error(new ConnectException()));
            Flux.range(0, 20).concatMap(number -> call.onErrorComplete()).blockLast();
            assertThat(replicas.status()).map(Targets.Status::state).contains(Targets.State.SICK);

            policies.reset();

            assertThat(replicas.status()).map(Targets.Status::state).containsOnly(Targets.State.HEALTHY);
        });
    }
}

package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.CallRejectedException;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import reactor.core.publisher.Mono;

/** The pattern that docs/testing.md shows. Without the reset, the second run would find the breaker open. */
@SpringBootTest(
        classes = {RetryReactiveAutoConfiguration.class, ResetBetweenTestsTest.Weather.class},
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {
            "spring.main.banner-mode=off",
            "retryreactive.policies.forecast.max-attempts=1",
            "retryreactive.policies.forecast.gate.type=circuit-breaker",
            "retryreactive.policies.forecast.gate.window-size=1",
            "retryreactive.policies.forecast.gate.open-time.type=fixed",
            "retryreactive.policies.forecast.gate.open-time.delay=1h"
        })
class ResetBetweenTestsTest {

    static class Weather {
        @Retried("forecast")
        Mono<String> today() {
            return Mono.error(new IOException("down"));
        }
    }

    @BeforeEach
    void resetPolicies(@Autowired RetryPolicies policies) {
        policies.reset();
    }

    @RepeatedTest(2)
    void aFailureOpensTheBreaker(@Autowired Weather weather) {
        assertThatThrownBy(weather.today()::block).hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(weather.today()::block).isInstanceOf(CallRejectedException.class);
    }
}

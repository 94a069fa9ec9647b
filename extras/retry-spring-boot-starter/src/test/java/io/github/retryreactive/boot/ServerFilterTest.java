package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.reactor.server.RetryWebFilter;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;

class ServerFilterTest {
    private static final String ENABLED = "retryreactive.server-filter.enabled=true";
    private static final AutoConfigurations STARTER = AutoConfigurations.of(RetryReactiveAutoConfiguration.class);

    private final ReactiveWebApplicationContextRunner server =
            new ReactiveWebApplicationContextRunner().withConfiguration(STARTER);

    @Test
    void thePropertyAddsTheFilter() {
        server.run(context -> assertThat(context).doesNotHaveBean(RetryWebFilter.class));
        server.withPropertyValues(ENABLED).run(context -> assertThat(context).hasSingleBean(RetryWebFilter.class));
    }

    @Test
    void theApplicationsOwnFilterTakesItsPlace() {
        server.withPropertyValues(ENABLED)
                .withBean(RetryWebFilter.class, RetryWebFilter::create)
                .run(context -> assertThat(context).hasSingleBean(RetryWebFilter.class));
    }

    @Test
    void aTestWithoutAServerStillStarts() {
        new ApplicationContextRunner()
                .withConfiguration(STARTER)
                .withPropertyValues(ENABLED)
                .run(context -> assertThat(context).doesNotHaveBean(RetryWebFilter.class));
    }

    @Test
    void aServletApplicationIsToldThatItCannotHaveTheFilter() {
        new WebApplicationContextRunner()
                .withConfiguration(STARTER)
                .withPropertyValues(ENABLED)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("only in a WebFlux application"));
    }

    @Test
    void aMistakeInThePropertyStopsStartUp() {
        for (String mistake : new String[] {"server-filter.enable", "server-filter", "server-filter.enabled"}) {
            server.withPropertyValues("retryreactive." + mistake + "=perhaps")
                    .run(context ->
                            assertThat(context).getFailure().hasStackTraceContaining("retryreactive." + mistake));
        }
    }

    @Test
    void everySpellingOfTrueCounts() {
        server.withPropertyValues("retryreactive.serverFilter.enabled=on")
                .run(context -> assertThat(context).hasSingleBean(RetryWebFilter.class));
    }
}

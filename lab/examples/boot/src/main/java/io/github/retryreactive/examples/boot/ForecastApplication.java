package io.github.retryreactive.examples.boot;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.boot.RetryPolicyCustomizer;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;

/** Serves {@code /forecast} from a flaky weather API, and its meters at {@code /actuator/prometheus}. */
@SpringBootApplication
public class ForecastApplication {

    /** Starts the service on loopback. */
    public static void main(String[] args) {
        SpringApplication.run(ForecastApplication.class, args);
    }

    @Bean
    WebClient weatherClient(WebClient.Builder builder, @Qualifier("forecast") RetryPolicy policy, WeatherApi api) {
        return builder.baseUrl(api.url()).filter(WebClientRetry.filter(policy)).build();
    }

    @Bean
    RetryPolicyCustomizer retryA500Once() {
        return (name, policy) -> {
            if (name.equals("forecast")) {
                policy.alsoRetry(RetryRule.onStatus(500).atMost(1));
            }
        };
    }

    @Bean
    RouterFunction<ServerResponse> routes(WebClient weather) {
        return RouterFunctions.route()
                .GET(
                        "/forecast",
                        request -> weather.get()
                                .uri("/today")
                                .retrieve()
                                .bodyToMono(String.class)
                                .flatMap(ServerResponse.ok()::bodyValue))
                .build();
    }
}

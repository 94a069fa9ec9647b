package io.github.retryreactive.examples.boot;

import io.github.retryreactive.RetryRule;
import io.github.retryreactive.boot.RetryPolicyCustomizer;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;

/**
 * Serves {@code /forecast} from a flaky weather API, and shows its retries at {@code /actuator/retries}. This starts it on {@code
 * 127.0.0.1:8080}:
 *
 * <pre>lab/launch lab/examples/boot io.github.retryreactive.examples.boot.ForecastApplication</pre>
 */
@SpringBootApplication
@ImportHttpServices(group = "weather", types = Weather.class, clientType = ClientType.WEB_CLIENT)
public class ForecastApplication {

    /** Starts the service on loopback. */
    public static void main(String[] args) {
        SpringApplication.run(ForecastApplication.class, args);
    }

    /** The stand-in's port is random. A real address goes in {@code spring.http.serviceclient.weather.base-url}. */
    @Bean
    WebClientHttpServiceGroupConfigurer weatherAddress(WeatherApi api) {
        return groups -> groups.filterByName("weather").forEachClient((group, client) -> client.baseUrl(api.url()));
    }

    @Bean
    RetryPolicyCustomizer retryWhileWarmingUp() {
        return (name, policy) -> {
            if (name.equals("forecast")) {
                policy.alsoRetry(RetryRule.when(error -> error instanceof WebClientResponseException response
                        && response.getResponseBodyAsString().contains("warming up")));
            }
        };
    }

    @Bean
    RouterFunction<ServerResponse> routes(Weather weather) {
        return RouterFunctions.route()
                .GET("/forecast", request -> weather.today().flatMap(ServerResponse.ok()::bodyValue))
                .build();
    }
}

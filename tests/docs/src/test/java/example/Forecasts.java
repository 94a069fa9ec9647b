package example;

import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

public class Forecasts {
    private final WebClient client;

    public Forecasts(WebClient.Builder builder) {
        RetryPolicy policy = RetryPolicy.interactive()
                .name("weather")
                .listener(RetryListener.logging())
                .build();
        client = builder.filter(WebClientRetry.filter(policy)).build();
    }

    public Mono<String> today() {
        return client.get().uri("/forecast").retrieve().bodyToMono(String.class);
    }

    public Mono<String> orderUmbrella() {
        return client.post().uri("/orders").retrieve().bodyToMono(String.class);
    }
}

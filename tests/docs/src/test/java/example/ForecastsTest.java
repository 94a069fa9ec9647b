package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

class ForecastsTest {
    private final AtomicInteger requests = new AtomicInteger();

    // The service answers 503 twice, and then recovers.
    private final Forecasts forecasts = new Forecasts(WebClient.builder().exchangeFunction(request -> {
        HttpStatus status = requests.incrementAndGet() <= 2 ? HttpStatus.SERVICE_UNAVAILABLE : HttpStatus.OK;
        return Mono.just(ClientResponse.create(status).body("sunny").build());
    }));

    @Test
    void aReadIsRetried() {
        StepVerifier.withVirtualTime(forecasts::today)
                .thenAwait(Duration.ofSeconds(1))
                .expectNext("sunny")
                .verifyComplete();

        assertEquals(3, requests.get());
    }

    @Test
    void anOrderIsSentOnlyOnce() {
        StepVerifier.withVirtualTime(forecasts::orderUmbrella)
                .thenAwait(Duration.ofSeconds(1))
                .verifyError(WebClientResponseException.ServiceUnavailable.class);

        assertEquals(1, requests.get());
    }
}

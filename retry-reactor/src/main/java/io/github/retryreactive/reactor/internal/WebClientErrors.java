package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.Causes;
import io.github.retryreactive.spi.FailureReader;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Reads WebClient's two exceptions. Loaded only when WebClient is on the class path. */
public final class WebClientErrors implements FailureReader {

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        for (Throwable link : Causes.of(error)) {
            if (link instanceof WebClientResponseException response) {
                HttpRequest request = response.getRequest();
                HttpFailure failure = request == null
                        ? HttpFailure.ofRequest(null, null)
                        : ofRequest(request.getMethod(), request.getHeaders());
                return failure.withResponse(response.getStatusCode().value(), response.getHeaders()::getOrEmpty);
            }
            if (link instanceof WebClientRequestException request) {
                HttpFailure failure = ofRequest(request.getMethod(), request.getHeaders());
                boolean neverSent = Causes.find(request, WebClientErrors::precedesSending) != null;
                return neverSent ? failure.with(HttpFailure.Fact.NEVER_SENT) : failure;
            }
        }
        return null;
    }

    private static HttpFailure ofRequest(HttpMethod method, HttpHeaders headers) {
        return HttpFailure.ofRequest(method.name(), headers.getFirst(HttpFailure.IDEMPOTENCY_KEY));
    }

    private static boolean precedesSending(Throwable link) {
        return link instanceof ConnectException
                || link instanceof NoRouteToHostException
                || link instanceof UnknownHostException
                || link instanceof HttpConnectTimeoutException
                // By name, because Reactor Netty shades it.
                || link.getClass().getSimpleName().equals("PoolAcquireTimeoutException");
    }
}

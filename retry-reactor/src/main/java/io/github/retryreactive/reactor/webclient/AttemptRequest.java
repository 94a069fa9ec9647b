package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.reactor.internal.WebClientErrors;
import java.net.URI;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.util.MultiValueMap;
import org.springframework.web.reactive.function.BodyInserter;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ExchangeStrategies;
import reactor.core.publisher.Mono;

/**
 * The request as one attempt sends it. It is a view of the user's request rather than a copy, which would cost more than
 * all the rest of the filter.
 *
 * <p>A later filter may copy it, and keep only some of its parts. So both the callback and the body tell the {@link Wire}
 * about the connector's request.
 *
 * <p>It is also the {@link HttpRequest} of a response that names none.
 */
final class AttemptRequest implements ClientRequest, HttpRequest {
    private final ClientRequest request;
    private final FilteredCall call;
    private final Wire wire;
    private final RequestBody.@Nullable Sending body;

    AttemptRequest(ClientRequest request, FilteredCall call, Wire wire, RequestBody.@Nullable Sending body) {
        this.request = request;
        this.call = call;
        this.wire = wire;
        this.body = body;
    }

    @Override
    public HttpMethod method() {
        return request.method();
    }

    @Override
    public URI url() {
        return request.url();
    }

    @Override
    public HttpHeaders headers() {
        return request.headers();
    }

    @Override
    public MultiValueMap<String, String> cookies() {
        return request.cookies();
    }

    @Override
    public String logPrefix() {
        return request.logPrefix();
    }

    /** Spring puts these in the errors that it builds from the response, which is how {@code retryWhen} finds the call. */
    @Override
    public Map<String, Object> attributes() {
        Map<String, Object> attributes = new LinkedHashMap<>(request.attributes());
        attributes.put(WebClientErrors.FILTER_ATTRIBUTE, call);
        return Collections.unmodifiableMap(attributes);
    }

    @Override
    public Consumer<ClientHttpRequest> httpRequest() {
        Consumer<ClientHttpRequest> own = request.httpRequest();
        return own == null ? wire::note : own.andThen(wire::note);
    }

    @Override
    public BodyInserter<?, ? super ClientHttpRequest> body() {
        if (body != null) {
            return body;
        }
        if (method().equals(HttpMethod.GET) || method().equals(HttpMethod.HEAD)) {
            return request.body();
        }
        return (ClientHttpRequest message, BodyInserter.Context context) -> {
            wire.noteWithBody(message);
            return message.setComplete();
        };
    }

    @Override
    public Mono<Void> writeTo(ClientHttpRequest message, ExchangeStrategies strategies) {
        if (body != null) {
            return ClientRequest.from(request).body(body).build().writeTo(message, strategies);
        }
        wire.noteWithBody(message);
        return request.writeTo(message, strategies);
    }

    @Override
    public HttpMethod getMethod() {
        return method();
    }

    @Override
    public URI getURI() {
        return url();
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers();
    }

    @Override
    public Map<String, Object> getAttributes() {
        return attributes();
    }
}

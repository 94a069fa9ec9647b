package io.github.retryreactive.reactor.webclient;

import java.net.URI;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.AbstractClientHttpRequest;
import org.springframework.web.reactive.function.client.ClientRequest;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a filter writes a request to in order to see its bytes. Spring's own mock is tied to one version of Spring. */
final class RequestInMemory extends AbstractClientHttpRequest {
    private final ClientRequest request;

    RequestInMemory(ClientRequest request) {
        this.request = request;
    }

    @Override
    public HttpMethod getMethod() {
        return request.method();
    }

    @Override
    public URI getURI() {
        return request.url();
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Spring's signature.
    public <T> T getNativeRequest() {
        return (T) this;
    }

    @Override
    public DataBufferFactory bufferFactory() {
        return DefaultDataBufferFactory.sharedInstance;
    }

    @Override
    public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
        return Flux.from(body).then();
    }

    @Override
    public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
        return writeWith(Flux.concat(body));
    }

    @Override
    public Mono<Void> setComplete() {
        return Mono.empty();
    }

    @Override
    protected void applyHeaders() {}

    @Override
    protected void applyCookies() {}
}

/** Retry operators for Reactor, and filters for WebClient and WebFlux servers if the application has them. */
// The starter is compiled later, and Reactor and Spring have no descriptors.
@SuppressWarnings({"module", "requires-automatic", "requires-transitive-automatic"})
module io.github.retryreactive.reactor {
    requires transitive io.github.retryreactive;
    requires transitive org.reactivestreams;
    requires transitive reactor.core;
    requires static io.netty.codec.http;
    requires static io.netty.codec.http2;
    requires static io.netty.common;
    requires static io.netty.transport;
    requires static micrometer.observation;
    requires static org.jspecify;
    requires static reactor.netty.core;
    requires static reactor.netty.http;
    requires static spring.core;
    requires static spring.web;
    requires static spring.webflux;

    exports io.github.retryreactive.reactor;
    exports io.github.retryreactive.reactor.server;
    exports io.github.retryreactive.reactor.webclient;
    exports io.github.retryreactive.reactor.internal to
            io.github.retryreactive.boot;
}

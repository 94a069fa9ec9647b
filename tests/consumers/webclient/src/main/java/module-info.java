module example.webclient {
    requires io.github.retryreactive.micrometer;
    requires io.github.retryreactive.reactor;
    requires java.net.http;
    requires java.sql;
    requires jdk.httpserver;
    requires micrometer.core;
    requires micrometer.observation;
    requires reactor.blockhound;
    requires spring.core;
    requires spring.web;
    requires spring.webflux;

    uses reactor.blockhound.integration.BlockHoundIntegration;
}

/**
 * Named retry policies from Spring Boot's configuration.
 *
 * <p>The module is open, because Spring creates its beans and binds its properties by reflection.
 */
@SuppressWarnings("requires-automatic") // Spring has no descriptors.
open module io.github.retryreactive.boot {
    requires transitive io.github.retryreactive.micrometer;
    requires transitive io.github.retryreactive.reactor;
    requires spring.aop;
    requires spring.beans;
    requires spring.boot;
    requires spring.boot.autoconfigure;
    requires spring.context;
    requires spring.core;
    requires static io.github.retryreactive.rxjava;
    requires static micrometer.core;
    requires static micrometer.observation;
    requires static org.jspecify;
    requires static r2dbc.spi;
    requires static spring.boot.actuator;
    requires static spring.boot.actuator.autoconfigure;
    requires static spring.r2dbc;
    requires static spring.tx;
    requires static spring.web;
    requires static spring.webflux;

    exports io.github.retryreactive.boot;
}

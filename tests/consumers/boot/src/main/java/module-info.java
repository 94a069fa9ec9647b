open module example.boot {
    requires io.github.retryreactive.boot;
    requires java.sql;
    requires jdk.unsupported;
    requires micrometer.core;
    requires r2dbc.h2;
    requires r2dbc.spi;
    requires spring.beans;
    requires spring.boot;
    requires spring.boot.autoconfigure;
    requires spring.context;
    requires spring.core;
    requires spring.r2dbc;
    requires spring.tx;
    requires spring.web;
    requires spring.webflux;
}

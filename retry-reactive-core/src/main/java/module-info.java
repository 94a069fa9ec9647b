/**
 * Retry policies, backoffs, budgets and gates.
 *
 * <p>The core reads other libraries' errors, and those of {@code java.sql}, by reflection, so it requires none of them.
 */
@SuppressWarnings("module") // The modules named after "to" are compiled later.
module io.github.retryreactive {
    requires java.logging;
    requires static org.jspecify;

    exports io.github.retryreactive;
    exports io.github.retryreactive.http;
    exports io.github.retryreactive.spi;
    exports io.github.retryreactive.internal to
            io.github.retryreactive.reactor,
            io.github.retryreactive.rxjava;
    exports io.github.retryreactive.internal.backoff to
            io.github.retryreactive.boot;
    exports io.github.retryreactive.internal.client to
            io.github.retryreactive.boot,
            io.github.retryreactive.reactor,
            io.github.retryreactive.rxjava;
    exports io.github.retryreactive.internal.failure to
            io.github.retryreactive.boot,
            io.github.retryreactive.reactor,
            io.github.retryreactive.rxjava;
    exports io.github.retryreactive.internal.http to
            io.github.retryreactive.boot,
            io.github.retryreactive.reactor,
            io.github.retryreactive.rxjava;
    exports io.github.retryreactive.internal.log to
            io.github.retryreactive.boot,
            io.github.retryreactive.micrometer,
            io.github.retryreactive.reactor;
    exports io.github.retryreactive.internal.loop to
            io.github.retryreactive.boot,
            io.github.retryreactive.micrometer,
            io.github.retryreactive.reactor,
            io.github.retryreactive.rxjava;
}

/** Micrometer meters and trace events for a retry policy. */
@SuppressWarnings("requires-automatic") // Micrometer has no descriptors.
module io.github.retryreactive.micrometer {
    requires transitive io.github.retryreactive;
    // Static, because the Spring Boot starter brings this module to applications that have no Micrometer.
    requires static micrometer.core;
    requires static micrometer.observation;
    requires static micrometer.commons;
    requires static micrometer.tracing;
    requires static org.jspecify;

    exports io.github.retryreactive.micrometer;
}

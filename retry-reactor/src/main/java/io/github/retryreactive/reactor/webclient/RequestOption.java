package io.github.retryreactive.reactor.webclient;

import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.function.client.ClientRequest;

/** What one request can tell the filter, through its attributes. */
enum RequestOption {
    POLICY,
    NO_RETRIES,
    IDEMPOTENT,
    REPLAYABLE_BODY,
    COST,
    /** The request belongs to an event stream, which does its own retrying. The value is a {@link StreamRouting}. */
    RETRIED_ABOVE;

    private final String attribute = RequestOption.class.getName() + "." + name();

    Consumer<Map<String, Object>> setTo(Object value) {
        return attributes -> attributes.put(attribute, value);
    }

    @Nullable
    Object valueIn(ClientRequest request) {
        return request.attributes().get(attribute);
    }

    boolean isSetOn(ClientRequest request) {
        return isSetIn(request.attributes());
    }

    boolean isSetIn(Map<String, Object> attributes) {
        return attributes.containsKey(attribute);
    }
}

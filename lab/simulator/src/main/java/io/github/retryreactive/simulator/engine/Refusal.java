package io.github.retryreactive.simulator.engine;

import io.github.retryreactive.http.HttpFailure;
import java.util.List;

/** An error response, as a client sees it. */
public final class Refusal extends Exception {
    private static final long serialVersionUID = 1L;

    final transient HttpFailure response;

    /** Takes the seconds in {@code Retry-After}, or zero if there is no such header. */
    public Refusal(int status, long retryAfter) {
        this("GET", status, retryAfter);
    }

    /** Also takes the request's method, which decides whether it is safe to repeat. */
    public Refusal(String method, int status, long retryAfter) {
        super(Integer.toString(status), null, false, false);
        List<String> hint = retryAfter == 0 ? List.of() : List.of(Long.toString(retryAfter));
        this.response = HttpFailure.ofRequest(method, null)
                .withResponse(status, name -> name.equalsIgnoreCase("Retry-After") ? hint : List.of());
    }
}

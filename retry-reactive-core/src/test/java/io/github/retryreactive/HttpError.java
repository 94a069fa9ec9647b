package io.github.retryreactive;

import io.github.retryreactive.http.HttpFailure;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** An HTTP client's error, as {@link DrivenCall} reads it. */
public final class HttpError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final transient HttpFailure exchange;

    HttpError(HttpFailure exchange, Throwable cause) {
        super(null, cause);
        this.exchange = exchange;
    }

    static HttpError get(int status, String... headers) {
        return new HttpError(response("GET", null, status, headers), null);
    }

    static HttpError post(int status, String... headers) {
        return new HttpError(response("POST", null, status, headers), null);
    }

    /** Describes an exchange whose response has these headers, each written as "Name: value". */
    public static HttpFailure response(String method, String key, int status, String... headers) {
        return HttpFailure.ofRequest(method, key).withResponse(status, headers(headers));
    }

    /** Looks headers up among lines that are each written as "Name: value". */
    public static Function<String, List<String>> headers(String... lines) {
        return name -> Stream.of(lines)
                .map(line -> line.split(":", 2))
                .filter(header -> header[0].equalsIgnoreCase(name))
                .map(header -> header[1])
                .toList();
    }

    HttpError with(HttpFailure.Fact fact) {
        return new HttpError(exchange.with(fact), getCause());
    }
}

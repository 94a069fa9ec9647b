package io.github.retryreactive.conformance;

import io.github.retryreactive.RetriesStoppedException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.ResponseBody;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.Exceptions;
import retrofit2.HttpException;
import retrofit2.Response;

/**
 * Makes errors from short names, and names them again by identity, so that a copy or a wrapper shows.
 *
 * <p>A name is {@code io}, {@code refused}, {@code bug}, {@code fatal}, {@code interrupted} or {@code cancelled}, perhaps with a digit to
 * tell two apart; or a response of the library's HTTP client, as {@code 503}, {@code POST:500} or {@code
 * 429,Retry-After=5}.
 */
final class Failures {
    static final String NAME_HEADER = "X-Name";

    private static final String URL = "http://localhost/forecast";

    private final Surface surface;
    private final Map<String, Throwable> byName = new HashMap<>();
    private final IdentityHashMap<Throwable, String> names = new IdentityHashMap<>();

    Failures(Surface surface) {
        this.surface = surface;
    }

    Throwable get(String name) {
        return byName.containsKey(name) ? byName.get(name) : define(name, make(name));
    }

    Throwable define(String name, Throwable error) {
        byName.put(name, error);
        names.put(error, name);
        return error;
    }

    /** For example {@code io}, {@code TimeoutException<io} for one with a cause, or {@code io+bug} with one suppressed. */
    String nameOf(Throwable error) {
        StringBuilder name = new StringBuilder();
        if (names.containsKey(error)) {
            name.append(names.get(error));
        } else if (nameInHeader(error) != null) {
            name.append(nameInHeader(error));
        } else {
            name.append(
                    error instanceof RetriesStoppedException stopped
                            ? stopped.reason() + "(" + stopped.attempts() + ")"
                            : error.getClass().getSimpleName());
            if (error.getCause() != null) {
                name.append('<').append(nameOf(error.getCause()));
            }
        }
        for (Throwable suppressed : error.getSuppressed()) {
            if (!Exceptions.isTraceback(suppressed)) {
                name.append('+').append(nameOf(suppressed));
            }
        }
        return name.toString();
    }

    /** A {@link Client} makes its own exception of a response, so there the name travels in a header. */
    private static String nameInHeader(Throwable error) {
        if (error instanceof WebClientResponseException response) {
            return response.getHeaders().getFirst(NAME_HEADER);
        }
        return error instanceof HttpException http ? http.response().headers().get(NAME_HEADER) : null;
    }

    private Throwable make(String name) {
        return switch (name.replaceAll("\\d$", "")) {
            case "io" -> new IOException(name);
            case "refused" -> new ConnectException(name);
            case "bug" -> new IllegalStateException(name);
            case "fatal" -> new OutOfMemoryError(name);
            case "interrupted" -> new InterruptedException(name);
            case "cancelled" -> new CancellationException(name);
            default -> response(name);
        };
    }

    private Throwable response(String name) {
        String[] parts = name.split(",", 2);
        String method = parts[0].startsWith("POST:") ? "POST" : "GET";
        int status = Integer.parseInt(parts[0].replace("POST:", ""));
        String[] header = parts.length == 1 ? new String[] {"Server", "test"} : parts[1].split("=", 2);
        return surface.is(Trait.REACTOR)
                ? ofWebClient(method, status, header[0], header[1])
                : ofRetrofit(method, status, header[0], header[1]);
    }

    private static Throwable ofWebClient(String method, int status, String header, String value) {
        HttpHeaders headers = new HttpHeaders();
        headers.add(header, value);
        HttpRequest request = new HttpRequest() {
            @Override
            public HttpMethod getMethod() {
                return HttpMethod.valueOf(method);
            }

            @Override
            public URI getURI() {
                return URI.create(URL);
            }

            @Override
            public Map<String, Object> getAttributes() {
                return Collections.emptyMap();
            }

            @Override
            public HttpHeaders getHeaders() {
                return HttpHeaders.EMPTY;
            }
        };
        return WebClientResponseException.create(
                HttpStatusCode.valueOf(status), "", headers, new byte[0], null, request);
    }

    private static Throwable ofRetrofit(String method, int status, String header, String value) {
        RequestBody body = method.equals("GET") ? null : RequestBody.create(new byte[0]);
        okhttp3.Response raw = new okhttp3.Response.Builder()
                .request(new Request.Builder().url(URL).method(method, body).build())
                .protocol(Protocol.HTTP_1_1)
                .code(status)
                .message("")
                .header(header, value)
                .build();
        return new HttpException(Response.error(ResponseBody.create(new byte[0], null), raw));
    }
}

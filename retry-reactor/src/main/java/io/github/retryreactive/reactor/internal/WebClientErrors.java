package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.failure.RequestErrors;
import io.github.retryreactive.spi.FailureReader;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.function.client.WebClientException;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Reads WebClient's two exceptions. Loaded only when WebClient is on the class path. */
public final class WebClientErrors implements FailureReader {
    /** Requests have attributes since Spring 6.2. */
    public static final boolean SPRING_IS_SUPPORTED = ClassUtils.hasMethod(HttpRequest.class, "getAttributes");

    /** The request attribute that holds the filter's call. It is how {@code retryWhen} learns what an error does not show. */
    public static final String FILTER_ATTRIBUTE = WebClientErrors.class.getName() + ".filter";

    /** The value of {@link #FILTER_ATTRIBUTE}. */
    public interface Filter extends FailureReader {
        /** Returns true if the connector showed that the last failed attempt had followed no redirect. */
        boolean sawNoRedirect();
    }

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        Throwable exchange = exchangeIn(error);
        if (exchange instanceof WebClientResponseException response) {
            HttpRequest request = response.getRequest();
            HttpFailure failure = withResponse(ofRequest(request), response);
            if (request == null || !isReal(request)) {
                return failure;
            }
            Filter filter = filterOf(request);
            return filter != null && filter.sawNoRedirect() ? failure : failure.with(Fact.MAYBE_REDIRECTED);
        }
        if (exchange instanceof WebClientRequestException request) {
            HttpFailure sent = ofRequest(request.getMethod(), request.getHeaders());
            HttpFailure failure = RequestErrors.withoutResponse(sent, request, request.getUri());
            return RequestErrors.withDoubtAboutRedirects(failure, request, request.getUri());
        }
        return null;
    }

    /** Returns the outermost of WebClient's exceptions in a cause chain. */
    public static @Nullable Throwable exchangeIn(Throwable error) {
        return Causes.find(error, WebClientException.class::isInstance);
    }

    /** Describes a request by its method and headers. */
    public static HttpFailure ofRequest(HttpMethod method, HttpHeaders headers) {
        return HttpFailure.ofRequest(method.name(), headers.getFirst(HttpFailure.IDEMPOTENCY_KEY));
    }

    private static HttpFailure ofRequest(@Nullable HttpRequest request) {
        if (request == null || !isReal(request)) {
            return HttpFailure.ofRequest(null, null);
        }
        Filter filter = filterOf(request);
        HttpFailure filtered = filter == null ? null : filter.seenFromAbove();
        return filtered != null ? filtered : ofRequest(request.getMethod(), request.getHeaders());
    }

    private static @Nullable Filter filterOf(HttpRequest request) {
        return SPRING_IS_SUPPORTED && request.getAttributes().get(FILTER_ATTRIBUTE) instanceof Filter filter
                ? filter
                : null;
    }

    /** Returns false for the request of a response that was built by hand. */
    public static boolean isReal(@Nullable HttpRequest request) {
        return request != null && !request.getMethod().name().equals(RequestErrors.NO_METHOD);
    }

    /** Adds a response's status, headers and body. */
    public static HttpFailure withResponse(HttpFailure request, WebClientResponseException response) {
        return request.withResponse(response.getStatusCode().value(), name -> valuesOf(name, response.getHeaders()))
                .withBody(response.getResponseBodyAsByteArray());
    }

    /** The methods of {@code HttpHeaders} that look up a list have other signatures in Spring 6 than in 7. */
    private static List<String> valuesOf(String name, HttpHeaders headers) {
        List<String> found = new ArrayList<>();
        headers.forEach((key, values) -> {
            if (key.equalsIgnoreCase(name)) {
                found.addAll(values);
            }
        });
        return found;
    }
}

package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.spi.FailureReader;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.web.reactive.function.client.WebClientException;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Reads WebClient's two exceptions. Loaded only when WebClient is on the class path. */
public final class WebClientErrors implements FailureReader {
    /** How Netty ends the message of a failure to connect: {@code name/address:port}, perhaps without the name. */
    private static final Pattern SOCKET_ADDRESS = Pattern.compile(" ([^ /]*)/(\\S+):(\\d+)$");

    /** The request attribute that holds the retry filter's {@link FailureReader}, which knows more than an error shows. */
    public static final String FILTER_ATTRIBUTE = WebClientErrors.class.getName() + ".filter";

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        Throwable exchange = exchangeIn(error);
        if (exchange instanceof WebClientResponseException response) {
            return withResponse(ofRequest(response.getRequest()), response);
        }
        if (exchange instanceof WebClientRequestException request) {
            HttpFailure failure = ofRequest(request.getMethod(), request.getHeaders());
            return failedToConnect(request) ? failure.with(HttpFailure.Fact.NEVER_SENT) : failure;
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
        if (request == null) {
            return HttpFailure.ofRequest(null, null);
        }
        HttpFailure filtered = request.getAttributes().get(FILTER_ATTRIBUTE) instanceof FailureReader filter
                ? filter.seenFromAbove()
                : null;
        return filtered != null ? filtered : ofRequest(request.getMethod(), request.getHeaders());
    }

    /** Adds a response's status and headers. */
    public static HttpFailure withResponse(HttpFailure request, WebClientResponseException response) {
        return request.withResponse(response.getStatusCode().value(), name -> valuesOf(name, response.getHeaders()));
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

    /**
     * Returns whether no connection could be had. A failure that names another address than the request's does not
     * count, since it may follow a redirect by a server that has done the work.
     */
    public static boolean failedToConnect(WebClientRequestException error) {
        Destination wanted = Destination.of(error.getUri());
        // Only the outermost link names the address.
        Throwable link = Causes.find(error, WebClientErrors::precedesSending);
        return link != null && !namesAnotherAddress(link, wanted);
    }

    private static boolean precedesSending(Throwable link) {
        // By name: Reactor Netty shades its pool, and the JDK's client is a module that may be absent.
        String name = link.getClass().getSimpleName();
        return link instanceof ConnectException
                || link instanceof NoRouteToHostException
                || link instanceof UnknownHostException
                || name.equals("HttpConnectTimeoutException")
                || name.equals("PoolAcquireTimeoutException");
    }

    private static boolean namesAnotherAddress(Throwable link, Destination wanted) {
        String message = Objects.toString(link.getMessage(), "").toLowerCase(Locale.ROOT);
        if (link instanceof UnknownHostException) {
            // Netty quotes the name, and the JDK's resolver starts with it.
            return !message.contains("'" + wanted.host() + "'") && !(message + ":").startsWith(wanted.host() + ":");
        }
        Matcher address = SOCKET_ADDRESS.matcher(message);
        if (!address.find()) {
            return false;
        }
        String host = address.group(1).isEmpty() ? address.group(2) : address.group(1);
        // An IPv6 address has many spellings.
        boolean sameHost = host.equals(wanted.host())
                || (host.startsWith("[") && wanted.host().startsWith("["));
        return !sameHost || !address.group(3).equals(Integer.toString(wanted.port()));
    }
}

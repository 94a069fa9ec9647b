package io.github.retryreactive.reactor.internal;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.failure.ErrorKind;
import io.github.retryreactive.spi.FailureReader;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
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
    /** How Netty ends the message of a failure to connect: {@code name/address:port}, perhaps without the name. */
    private static final Pattern NETTY_ADDRESS = Pattern.compile(" ([^ /]*)/(\\S+):(\\d+)$");

    private static final Pattern APACHE_ADDRESS = Pattern.compile("^connect to https?://(\\S+):(\\d+) ");

    /** The method of the placeholder that stands for the request in a response made with {@code ClientResponse.create}. */
    private static final String NO_METHOD = "UNKNOWN";

    /** Requests have attributes since Spring 6.2. */
    public static final boolean SPRING_IS_SUPPORTED = ClassUtils.hasMethod(HttpRequest.class, "getAttributes");

    /** The request attribute that holds the filter's call. It is how {@code retryWhen} learns what an error does not show. */
    public static final String FILTER_ATTRIBUTE = WebClientErrors.class.getName() + ".filter";

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        Throwable exchange = exchangeIn(error);
        if (exchange instanceof WebClientResponseException response) {
            HttpRequest request = response.getRequest();
            HttpFailure failure = withResponse(ofRequest(request), response);
            return isReal(request) ? failure.with(Fact.MAYBE_REDIRECTED) : failure;
        }
        if (exchange instanceof WebClientRequestException request) {
            HttpFailure failure = withoutResponse(ofRequest(request.getMethod(), request.getHeaders()), request);
            return withDoubtAboutRedirects(failure, request);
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
        HttpFailure filtered =
                SPRING_IS_SUPPORTED && request.getAttributes().get(FILTER_ATTRIBUTE) instanceof FailureReader filter
                        ? filter.seenFromAbove()
                        : null;
        return filtered != null ? filtered : ofRequest(request.getMethod(), request.getHeaders());
    }

    /** Returns false for the request of a response that was built by hand. */
    public static boolean isReal(@Nullable HttpRequest request) {
        return request != null && !request.getMethod().name().equals(NO_METHOD);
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

    /**
     * Adds what an error without a response proves. A failure that names another address than the request's proves
     * nothing, since it may follow a redirect by a server that has done the work.
     */
    public static HttpFailure withoutResponse(HttpFailure request, WebClientRequestException error) {
        if (Causes.find(error, WebClientErrors::isFullQueue) != null) {
            return request.with(Fact.NEVER_SENT).with(Fact.CONNECTION_FAILED).with(Fact.LOCAL);
        }
        boolean unprocessed = failedToConnect(error) || Causes.find(error, WebClientErrors::isRefusedStream) != null;
        return unprocessed && addressIn(error) != Address.ANOTHER ? request.with(Fact.NEVER_SENT) : request;
    }

    /** For when nothing but the error can tell. Unless it names the request's own address, a redirect may have come first. */
    public static HttpFailure withDoubtAboutRedirects(HttpFailure failure, WebClientRequestException error) {
        return addressIn(error) == Address.OWN ? failure : failure.with(Fact.MAYBE_REDIRECTED);
    }

    /** Returns true if the client got no connection on which to send: from the network, the TLS handshake or its pool. */
    private static boolean failedToConnect(WebClientRequestException error) {
        return ErrorKind.failedToConnect(error)
                || Causes.find(error, link -> isFailedHandshake(link) || isPoolTimeout(link) || isFullQueue(link))
                        != null;
    }

    // These go by name, because Reactor Netty shades its pool and the other clients may be absent.

    private static boolean isFailedHandshake(Throwable link) {
        // Netty reports a cut handshake as a closed channel, and names the handshake only in a suppressed error.
        return link instanceof SSLHandshakeException
                || (link instanceof ClosedChannelException
                        && Arrays.stream(link.getSuppressed()).anyMatch(SSLHandshakeException.class::isInstance))
                || isNamed(link, "ProtocolNegotiationException");
    }

    private static boolean isPoolTimeout(Throwable link) {
        return isNamed(link, "PoolAcquireTimeoutException");
    }

    private static boolean isFullQueue(Throwable link) {
        return isNamed(link, "PoolAcquirePendingLimitException")
                || (link instanceof RejectedExecutionException
                        && messageOf(link).startsWith("max requests queued"));
    }

    /** How the JDK's client reports an HTTP/2 stream that the server refused. */
    private static boolean isRefusedStream(Throwable link) {
        return link.getClass() == IOException.class
                && (messageOf(link).equals("received rst_stream: stream not processed")
                        || messageOf(link).equals("request not processed by peer"));
    }

    private static boolean isNamed(Throwable link, String simpleName) {
        return link.getClass().getSimpleName().equals(simpleName);
    }

    private static String messageOf(Throwable link) {
        return Objects.toString(link.getMessage(), "").toLowerCase(Locale.ROOT);
    }

    /** The address that a failure to connect names. */
    private enum Address {
        OWN,
        ANOTHER,
        NONE
    }

    private static Address addressIn(WebClientRequestException error) {
        // Only the outermost link names the address.
        Throwable link =
                Causes.find(error, cause -> cause instanceof UnknownHostException || cause instanceof SocketException);
        if (link == null) {
            return Address.NONE;
        }
        Destination wanted = Destination.of(error.getUri());
        String message = messageOf(link);
        if (link instanceof UnknownHostException) {
            // Netty quotes the name, and the JDK's resolver starts with it.
            boolean own =
                    message.contains("'" + wanted.host() + "'") || (message + ":").startsWith(wanted.host() + ":");
            return own ? Address.OWN : Address.ANOTHER;
        }
        Matcher apache = APACHE_ADDRESS.matcher(message);
        if (apache.find()) {
            return compare(apache.group(1), apache.group(2), wanted);
        }
        Matcher netty = NETTY_ADDRESS.matcher(message);
        return netty.find()
                ? compare(netty.group(1).isEmpty() ? netty.group(2) : netty.group(1), netty.group(3), wanted)
                : Address.NONE;
    }

    private static Address compare(String host, String port, Destination wanted) {
        // An IPv6 address has many spellings.
        boolean sameHost = host.equals(wanted.host())
                || (host.startsWith("[") && wanted.host().startsWith("["));
        return sameHost && port.equals(Integer.toString(wanted.port())) ? Address.OWN : Address.ANOTHER;
    }
}

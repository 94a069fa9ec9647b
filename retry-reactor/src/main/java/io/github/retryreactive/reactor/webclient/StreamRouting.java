package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.internal.client.BaseUris;
import io.github.retryreactive.internal.client.ClientCall;
import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.internal.client.LaterRequests;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Refresh;
import java.net.URI;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.web.reactive.function.client.ClientRequest;

/** Sends one connection of an event stream to its target. The client's filter does that, because only a filter sees the URL. */
final class StreamRouting {
    /** Jetty gives none for the path {@code //}. */
    private static final URI NO_URL = URI.create("/");

    /** Tells the stream of a refresh that the filter would have used for this request. */
    final Consumer<Refresh> onFiltersRefresh;

    private final ClientOptions<?> stream;
    private final AttemptRecord attempt;
    private final UnaryOperator<RuntimeException> lasting;
    private volatile boolean filtered;
    private volatile @Nullable ClientRequest callers;
    private volatile boolean elsewhere;
    private volatile @Nullable URI urlAtTarget;

    /** Takes what marks an error that a new connection would only meet again. */
    StreamRouting(
            ClientOptions<?> stream,
            AttemptRecord attempt,
            UnaryOperator<RuntimeException> lasting,
            Consumer<Refresh> onFiltersRefresh) {
        this.onFiltersRefresh = onFiltersRefresh;
        this.stream = stream;
        this.attempt = attempt;
        this.lasting = lasting;
    }

    /** Returns the request that a filter is to send. */
    ClientRequest route(ClientRequest request, ClientOptions<?> filter) {
        ClientRequest routed = toTarget(request, filter);
        if (!filtered) {
            callers = routed;
            filtered = true;
        }
        return routed;
    }

    /** Returns the request that our filter got. Without one, the first write that is sent stands for it, or else the first read. */
    ClientRequest callersRequest(ClientHttpRequest sending) {
        ClientRequest known = callers;
        if (known == null || (!filtered && isRead(known.method()) && !isRead(sending.getMethod()))) {
            known = ClientRequest.create(sending.getMethod(), Objects.requireNonNullElse(sending.getURI(), NO_URL))
                    .build();
            callers = known;
        }
        return known;
    }

    private static boolean isRead(HttpMethod method) {
        return LaterRequests.isRead(method.name());
    }

    private ClientRequest toTarget(ClientRequest request, ClientOptions<?> filter) {
        if (request.url().equals(urlAtTarget)) {
            return request; // An earlier filter of ours has routed it.
        }
        BaseUris.Routed routed = RetryFilter.routeOf(request, stream);
        if (routed == null && RetryFilter.routeOf(request, filter) != null) {
            throw lasting.apply(new IllegalStateException("This event stream is for the targets of the client's filter,"
                    + " so give the same targets to the WebClientRetry whose serverSentEvents you call"));
        }
        if (attempt.visit() == null) {
            return request;
        }
        if (routed == null) {
            ClientCall.excuseTarget(attempt);
            elsewhere = true;
            return request;
        }
        URI url = URI.create(routed.urlFor(attempt));
        urlAtTarget = url;
        return ClientRequest.from(request).url(url).build();
    }

    /** Throws if the request is about to leave although nothing could send it to its target. */
    void onSending() {
        if (attempt.visit() != null && !filtered) {
            throw lasting.apply(new IllegalStateException(
                    "An event stream can go to targets only if its WebClient has a filter from WebClientRetry"));
        }
    }

    /** Returns true if the request has turned out to be for some other host. */
    boolean isElsewhere() {
        return elsewhere;
    }
}

package io.github.retryreactive.reactor.webclient;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.client.LaterRequests;
import io.github.retryreactive.internal.failure.ErrorKind;
import io.github.retryreactive.internal.failure.RequestErrors;
import io.github.retryreactive.reactor.internal.WebClientErrors;
import java.util.Collection;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.client.HttpClientRequest;

/**
 * What the connector did with one attempt's request. A refused connection or a 429 proves that a write had no effect
 * only if no redirect came before it, and the error alone does not show that.
 */
final class Wire {
    private volatile @Nullable Object nativeRequest;
    private volatile @Nullable Executor eventLoop;
    private volatile boolean abandoned;
    private volatile boolean redirected;
    private volatile boolean unprocessed;
    private volatile boolean hasBody;
    private volatile boolean bodyTaken;

    private final Runnable onPrepared;

    final LaterRequests later = new LaterRequests();

    /** Shared by all attempts of the call. */
    final StreamLength streamLength;

    Wire(Runnable onPrepared, StreamLength streamLength) {
        this.streamLength = streamLength;
        this.onPrepared = onPrepared;
    }

    /** Called when the connector prepares the request. Netty does so once it has a connection, and again on a redirect. */
    void note(ClientHttpRequest request) {
        note(request, false);
    }

    /** The same, when the caller's body is about to be written to the request. */
    void noteWithBody(ClientHttpRequest request) {
        note(request, true);
    }

    /** A later filter that signs or logs the body writes it to a request in memory, which looks like an unknown connector's. */
    private void note(ClientHttpRequest request, boolean hasCallersBody) {
        Object latest = request.getNativeRequest();
        boolean wasKnown = connector() != Connector.OTHER;
        boolean isKnown = connectorOf(latest) != Connector.OTHER;
        if (wasKnown && !isKnown) {
            return;
        }
        if (isKnown && !wasKnown) {
            later.forgetSent();
        }
        later.noteSent(String.valueOf(request.getMethod()), request.getURI(), hasCallersBody);
        // The JDK's connector builds a new native request each time that it is asked.
        if (latest != nativeRequest && connector() != Connector.JDK) {
            noteNative(latest);
        }
    }

    private void noteNative(Object latest) {
        boolean isFirst = nativeRequest == null;
        nativeRequest = latest;
        if (isFirst) {
            onPrepared.run();
        }
        if (connector() == Connector.NETTY) {
            redirected = NettyRequests.followsRedirect(latest);
            unprocessed = false;
            NettyRequests.onUnprocessed(latest, () -> unprocessed = true);
            eventLoop = NettyRequests.eventLoopOf(latest);
            // Netty may still send the request of an attempt that has ended, and nobody would read the response.
            if (abandoned && latest instanceof Disposable connection) {
                connection.dispose();
            }
        }
    }

    void noteBodyOffered() {
        hasBody = true;
    }

    void noteBodyTaken() {
        bodyTaken = true;
    }

    /** Returns true if Netty is sending a GET. Spring's request keeps naming the method from before a redirect. */
    boolean isGet() {
        return connector() == Connector.NETTY
                && nativeRequest instanceof HttpClientRequest request
                && request.method().name().equals("GET");
    }

    Connector connector() {
        return connectorOf(nativeRequest);
    }

    private static Connector connectorOf(@Nullable Object request) {
        return request == null ? Connector.OTHER : Connector.of(request);
    }

    /** Adds to a request's description what its error and the connector say about how far it got. */
    HttpFailure describe(HttpFailure request, Throwable error) {
        if (streamLength.wasShortened()) {
            // We broke the request off ourselves, and each connector reports that in its own way.
            return request.with(Fact.BODY_SPENT).with(Fact.CONNECTION_FAILED).with(Fact.LOCAL);
        }
        Throwable exchange = WebClientErrors.exchangeIn(error);
        if (exchange instanceof WebClientResponseException response) {
            HttpFailure failure = WebClientErrors.withResponse(request, response);
            // A response that no connector was asked for comes from a later filter or a test's stub.
            HttpRequest named = response.getRequest();
            if (named == null || named instanceof AttemptRequest || !WebClientErrors.isReal(named)) {
                return nativeRequest == null ? failure : withRedirects(answeredBeforeIf(later.wentOn(), failure));
            }
            return withRedirects(
                    answeredBeforeIf(later.wentOnTo(named.getMethod().name(), named.getURI()), failure));
        }
        if (!(exchange instanceof WebClientRequestException unanswered)) {
            return nativeRequest == null ? request : withRedirects(answeredBeforeIf(later.wentOn(), request));
        }
        HttpFailure failure = RequestErrors.withoutResponse(request, unanswered, unanswered.getUri());
        if (later.wentOnTo(unanswered.getMethod().name(), unanswered.getUri())) {
            return failure.with(Fact.ANSWERED_BEFORE);
        }
        if (unprocessed) {
            return withRedirects(request.with(Fact.NEVER_SENT));
        }
        if (!failure.has(Fact.NEVER_SENT) || nativeRequest == null) {
            return failure;
        }
        Connector connector = connector();
        if (connector == Connector.JETTY) {
            return withRedirects(failure);
        }
        // Netty prepares a request only on a connection, so the one that failed was a second.
        if (connector == Connector.NETTY) {
            return failure.with(Fact.ANSWERED_BEFORE);
        }
        // The JDK takes the body once it has a socket, though perhaps before the TLS handshake. Apache takes it at
        // once.
        if (connector != Connector.APACHE && hasBody && ErrorKind.failedToConnect(unanswered)) {
            return answeredBeforeIf(bodyTaken, failure);
        }
        return RequestErrors.withDoubtAboutRedirects(failure, unanswered, unanswered.getUri());
    }

    private static HttpFailure answeredBeforeIf(boolean wentOn, HttpFailure failure) {
        return wentOn ? failure.with(Fact.ANSWERED_BEFORE) : failure;
    }

    private HttpFailure withRedirects(HttpFailure failure) {
        return switch (connector()) {
            case NETTY -> answeredBeforeIf(redirected, failure);
            case JETTY -> withJettyRedirects(failure, nativeRequest);
            case JDK, APACHE, OTHER -> failure.with(Fact.MAYBE_REDIRECTED);
        };
    }

    /** By reflection, because these classes have moved between Jetty's versions. */
    private static HttpFailure withJettyRedirects(HttpFailure failure, @Nullable Object request) {
        try {
            return call(call(request, "getConversation"), "getExchanges") instanceof Collection<?> exchanges
                            && exchanges.size() <= 1
                    ? failure
                    : failure.with(Fact.ANSWERED_BEFORE);
        } catch (ReflectiveOperationException unknownVersion) {
            return failure.with(Fact.MAYBE_REDIRECTED);
        }
    }

    private static @Nullable Object call(@Nullable Object target, String getter) throws ReflectiveOperationException {
        return target == null ? null : target.getClass().getMethod(getter).invoke(target);
    }

    /**
     * Runs an action that cancels the exchange or its body. On Netty it runs as a later task of the connection's event
     * loop, because closing the connection from anywhere else can fail an unrelated request.
     *
     * <p>From another thread, the close may take effect after the pool has given the connection to the next request.
     * While the loop handles another connection's event, a new socket may reuse the closed file descriptor. The epoll
     * transport then gives it the old socket's pending event, and it fails with {@code NotYetConnectedException}.
     */
    void cancel(Runnable action) {
        abandoned = true; // Set first, so that either note() sees it or we see the event loop.
        Executor loop = eventLoop;
        if (loop == null) {
            action.run();
            return;
        }
        try {
            loop.execute(action);
        } catch (RejectedExecutionException shutDown) {
            action.run();
        }
    }

    /** Returns a Flux whose cancellation goes through {@link #cancel}. */
    <T> Flux<T> cancellingSafely(Flux<T> source) {
        return Flux.defer(() -> {
            AtomicBoolean cancelled = new AtomicBoolean();
            // The source may fail before the cancellation reaches it, and Reactor would log that error as dropped.
            return source.cancelOn(Schedulers.fromExecutor(this::cancel))
                    .doOnCancel(() -> cancelled.set(true))
                    .onErrorComplete(error -> cancelled.get());
        });
    }

    /** Closes the connection if the connector failed. Netty can report an error while it connects, and then carry on. */
    void noteError(Throwable error) {
        if (WebClientErrors.exchangeIn(error) instanceof WebClientRequestException) {
            close();
        }
    }

    /**
     * Closes the connection of an abandoned attempt, unless it has gone back to its pool.
     *
     * <p>Cancelling is not enough. Jetty ignores the cancellation of a body. On Netty, a response that arrives during the cancellation can reach nobody, and then keeps
     * its buffers and its place in the pool for good. One that has just arrived is read by Spring without any limit.
     */
    void close() {
        cancel(this::closeNow);
    }

    private void closeNow() {
        Object request = nativeRequest;
        if (request instanceof Disposable connection) {
            connection.dispose();
        } else if (request != null && Connector.of(request) == Connector.JETTY) {
            try {
                request.getClass().getMethod("abort", Throwable.class).invoke(request, new CancellationException());
            } catch (ReflectiveOperationException unknownVersion) {
                // Jetty's own idle timeout will close it.
            }
        }
    }
}

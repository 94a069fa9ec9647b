package io.github.retryreactive.rxjava.retrofit;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import okhttp3.Connection;
import okhttp3.Headers;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Response;

/**
 * Stops OkHttp from repeating a request that the server may have read.
 *
 * <p>OkHttp's retries sit between its application and network interceptors, and its one switch for them both does too
 * little and too much: it still repeats a 503, and it gives up on stale connections and a host's other addresses. So
 * {@link #disguise}, below the retries, makes each outcome look final to them, and {@link #reveal}, above, undoes that.
 */
final class Taming {
    private static final Interceptor STAMP = Taming::stamp;
    private static final Interceptor REVEAL = Taming::reveal;
    private static final Interceptor DISGUISE = Taming::disguise;

    private static final String RETRY_AFTER = "Retry-After";

    /** OkHttp reads only the last {@code Retry-After}, and takes anything but digits for a very long time. */
    private static final String NOT_NOW = "left to the retry policy";

    private Taming() {}

    static OkHttpClient applyTo(OkHttpClient client) {
        OkHttpClient.Builder tamed = client.newBuilder();
        tamed.interceptors().removeIf(interceptor -> interceptor == STAMP || interceptor == REVEAL);
        tamed.networkInterceptors().remove(DISGUISE);
        // In these places, the user's interceptors see our headers and never see a disguise.
        tamed.interceptors().add(0, STAMP);
        tamed.interceptors().add(REVEAL);
        tamed.networkInterceptors().add(0, DISGUISE);
        return tamed.build();
    }

    static boolean isIn(OkHttpClient client) {
        return client.interceptors().contains(STAMP);
    }

    /** An interceptor that was added later could send the request through a transport of its own. */
    static boolean seesAllThatIsSentBy(OkHttpClient client) {
        List<Interceptor> interceptors = client.interceptors();
        return !interceptors.isEmpty()
                && interceptors.get(interceptors.size() - 1) == REVEAL
                && client.networkInterceptors().contains(DISGUISE);
    }

    private static Response stamp(Interceptor.Chain chain) throws IOException {
        Wire wire = Wire.of(chain);
        return wire == null ? chain.proceed(chain.request()) : wire.proceed(chain);
    }

    private static Response reveal(Interceptor.Chain chain) throws IOException {
        Wire wire = Wire.of(chain);
        Response response;
        try {
            response = chain.proceed(wire == null ? chain.request() : wire.onConnecting(chain.request()));
        } catch (FinalFailure disguised) {
            throw disguised.failure;
        }
        if (wire != null) {
            wire.onAnswered(response);
        }
        if (!invitesOkHttpToRepeat(response)) {
            return response;
        }
        Headers.Builder headers = response.headers().newBuilder().removeAll(RETRY_AFTER);
        for (String value : response.headers(RETRY_AFTER)) {
            if (!value.equals(NOT_NOW)) {
                headers.addUnsafeNonAscii(RETRY_AFTER, value);
            }
        }
        return response.newBuilder().headers(headers.build()).build();
    }

    private static Response disguise(Interceptor.Chain chain) throws IOException {
        Connection connection = chain.connection();
        if (connection != null && StaleConnections.closeIfStale(connection)) {
            // This fails with nothing sent, and OkHttp moves on to another connection.
            return chain.proceed(chain.request());
        }
        Wire wire = Wire.of(chain);
        if (wire != null && !wire.tryUse()) {
            throw new FinalFailure(new IOException("Canceled"));
        }
        Response response;
        try {
            response = chain.proceed(chain.request());
        } catch (IOException failure) {
            if (!wasRefusedUnread(failure)) {
                if (connection != null) {
                    StaleConnections.closeAfterFailure(connection);
                }
                throw new FinalFailure(failure);
            }
            if (wire != null) {
                wire.onRefusedUnread();
            }
            throw failure;
        }
        if (wire != null) {
            wire.onHop(response);
            wire.timeBody(chain, response);
        }
        return invitesOkHttpToRepeat(response)
                ? response.newBuilder().addHeader(RETRY_AFTER, NOT_NOW).build()
                : response;
    }

    private static boolean invitesOkHttpToRepeat(Response response) {
        return response.code() == 408 || response.code() == 503;
    }

    /** HTTP/2 promises that such a stream was not processed. OkHttp's classes for this are internal. */
    private static boolean wasRefusedUnread(IOException failure) {
        return failure.getClass().getName().endsWith(".ConnectionShutdownException")
                || "stream was reset: REFUSED_STREAM".equals(failure.getMessage());
    }

    /** OkHttp never recovers from a {@code ProtocolException}. */
    private static final class FinalFailure extends ProtocolException {
        private static final long serialVersionUID = 1L;

        final IOException failure;

        FinalFailure(IOException failure) {
            super(failure.getMessage());
            this.failure = failure;
            initCause(failure);
        }
    }
}

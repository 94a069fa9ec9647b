package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.client.ClientCall;
import io.github.retryreactive.internal.client.LaterRequests;
import io.github.retryreactive.internal.failure.RequestErrors;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.rxjava.internal.RetrofitErrors;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import okhttp3.Interceptor;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;
import org.jspecify.annotations.Nullable;

/** What an attempt and a tamed client's interceptors tell each other. On any other client it hears nothing. */
final class Wire {
    /** A call adapter can neither tag nor change a request, but it holds the very object that the interceptors get. */
    private static final Map<Request, Wire> RUNNING = new ConcurrentHashMap<>();

    private enum Use {
        /** The user's interceptors have the request, and one of them might send it some other way. */
        UNKNOWN,
        UNUSED,
        USED_ONCE,
        USED,
        CLOSED_UNUSED
    }

    /** The policy's idle timeout in milliseconds, or 0. */
    private final int idleMillis;

    private final AttemptRecord attempt;
    private final String method;
    private final @Nullable Upload upload;
    private final UnaryOperator<Request> stamp;
    private final AtomicReference<Use> use = new AtomicReference<>(Use.UNKNOWN);
    private final LaterRequests later = new LaterRequests();

    /** What the user's interceptors got, and what they last passed on. */
    private volatile @Nullable Request own;

    private volatile @Nullable Request passedOn;

    /** Whether OkHttp followed an answer to the last request. An error does not show that. */
    private volatile boolean redirected;

    private volatile @Nullable Response head;
    private volatile @Nullable WatchedBody watchedBody;

    Wire(
            RetryPolicy policy,
            AttemptRecord attempt,
            String method,
            @Nullable Upload upload,
            UnaryOperator<Request> stamp) {
        long idle = policy.idleTimeout().map(Nanos::of).orElse(0L);
        idleMillis = idle == 0 ? 0 : (int) Math.min((idle - 1) / 1_000_000 + 1, Integer.MAX_VALUE);
        this.attempt = attempt;
        this.method = method;
        this.upload = upload;
        this.stamp = stamp;
    }

    void attachTo(Request request) {
        RUNNING.put(request, this);
    }

    static void detachFrom(Request request) {
        RUNNING.remove(request);
    }

    /** Returns null for a call that the retrying adapter did not make. */
    static @Nullable Wire of(Interceptor.Chain chain) {
        return RUNNING.get(chain.call().request());
    }

    // The interceptors' side.

    /** Sends the request on with the attempt's body and headers, and watches the response. */
    Response proceed(Interceptor.Chain chain) throws IOException {
        Request stamped = stamp.apply(chain.request());
        own = stamped;
        later.noteHandedOn(stamped.method(), stamped.url().uri());
        attempt.request().onSent();
        return watch(chain.proceed(stamped));
    }

    /** Limits the gaps between a body's bytes. OkHttp sets the limit anew for the connection's next request. */
    void timeBody(Interceptor.Chain chain, Response response) {
        ResponseBody body = response.body();
        int readTimeout = chain.readTimeoutMillis();
        if (body != null && idleMillis > 0 && (readTimeout == 0 || idleMillis < readTimeout)) {
            body.source().timeout().timeout(idleMillis, TimeUnit.MILLISECONDS);
        }
    }

    /** Notes a response that OkHttp may be about to follow. */
    void onHop(Response response) {
        if (RequestErrors.mayFollowWork(response.code())) {
            redirected = true;
        }
    }

    /** Notes that the final response has begun, before any of the user's interceptors can read its body. */
    void onAnswered(Response response) {
        redirected = RetrofitErrors.mayFollowWork(response);
        attempt.request().onAnswered();
    }

    /** Takes the request that the user's interceptors have passed on, and returns the one to send. */
    Request onConnecting(Request request) throws IOException {
        use.compareAndSet(Use.UNKNOWN, Use.UNUSED);
        passedOn = request;
        redirected = false;
        return upload == null ? request : upload.counting(request, isRetriedAbove());
    }

    private boolean isRetriedAbove() {
        return attempt.nearest(AttemptRecord.class, outer -> outer != attempt && outer.number() > 1) != null;
    }

    /** Returns whether the request may go out, which it may not once it has been reported as never sent. */
    boolean tryUse() {
        notePassedOn();
        Use after = use.updateAndGet(now -> switch (now) {
            case UNUSED -> Use.USED_ONCE;
            case CLOSED_UNUSED -> now;
            default -> Use.USED;
        });
        return after != Use.CLOSED_UNUSED;
    }

    private void notePassedOn() {
        Request stamped = own;
        Request sent = passedOn;
        if (stamped != null && sent != null) {
            later.noteSent(sent.method(), sent.url().uri(), sent.body() == stamped.body());
        }
    }

    /** A request that the server promises not to have read is as good as unsent. */
    void onRefusedUnread() {
        use.compareAndSet(Use.USED_ONCE, Use.UNUSED);
    }

    /** Keeps the status, which Retrofit loses if the body fails, and notes whether the body does. */
    private Response watch(Response response) {
        head = response;
        attempt.request().onAnswered();
        ResponseBody body = response.body();
        if (body == null) {
            return response;
        }
        WatchedBody watched = new WatchedBody(body, !response.isSuccessful(), () -> {}, error -> {}, null);
        watchedBody = watched;
        return response.newBuilder().body(watched).build();
    }

    // The attempt's side.

    boolean isStamped() {
        return own != null;
    }

    /** Spares the attempt's target if the request never went there, as when it waited in the dispatcher's queue all along. */
    void excuseTargetUnlessStamped() {
        if (!isStamped()) {
            ClientCall.excuseTarget(attempt);
        }
    }

    /** Returns whether nothing was sent, and if so sees to it that nothing will be: a timeout races the connection. */
    boolean closeUnused() {
        return use.updateAndGet(now -> now == Use.UNUSED ? Use.CLOSED_UNUSED : now) == Use.CLOSED_UNUSED;
    }

    /** Adds a response to the description of the caller's request, which an interceptor may have sent before another. */
    HttpFailure answered(HttpFailure request, Response response) {
        // The response may come from another client, or from an interceptor that was added after taming.
        String answered = RetrofitErrors.firstOf(response).request().method();
        boolean wentOn = passedOn == null
                ? LaterRequests.wentOnToRead(method, answered)
                : redirected || later.wentOnTo(answered, null);
        return RetrofitErrors.answered(wentOn ? request.with(Fact.ANSWERED_BEFORE) : request, response);
    }

    /**
     * Describes an attempt from which Retrofit got no response.
     *
     * @param error what Retrofit reported; null if the attempt was timed out first
     */
    HttpFailure describe(HttpFailure request, @Nullable Throwable error) {
        Response response = head;
        if (response == null) {
            notePassedOn(); // It may have failed before it had a connection.
            return redirected || later.wentOn() ? request.with(Fact.ANSWERED_BEFORE) : request;
        }
        HttpFailure withHead = answered(request, response);
        WatchedBody body = watchedBody;
        IOException bodyFailure = body == null ? null : body.failure();
        if (error == null || error == bodyFailure) {
            return withHead;
        }
        // A converter may wrap the connection's error in one of its own.
        return withHead.with(bodyFailure != null ? Fact.CONNECTION_FAILED : Fact.UNDECODABLE);
    }
}

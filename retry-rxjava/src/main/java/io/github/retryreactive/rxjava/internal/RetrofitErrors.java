package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.failure.RequestErrors;
import io.github.retryreactive.spi.FailureReader;
import java.io.IOException;
import java.util.Collections;
import okhttp3.Request;
import okhttp3.ResponseBody;
import okio.Buffer;
import org.jspecify.annotations.Nullable;
import retrofit2.HttpException;
import retrofit2.Response;

/** Reads Retrofit's {@code HttpException}. Loaded only when Retrofit is on the class path. */
public final class RetrofitErrors implements FailureReader {
    /** How much of an error body the policy reads. */
    private static final int BODY_START = 64 * 1024;

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        if (!(Causes.find(error, HttpException.class::isInstance) instanceof HttpException failure)) {
            return null;
        }
        Response<?> response = failure.response();
        if (response == null) {
            // It was deserialized, and kept only its status.
            return HttpFailure.ofRequest(null, null).withResponse(failure.code(), name -> Collections.emptyList());
        }
        ResponseBody body = response.errorBody();
        if (body instanceof FailureReader fromCallAdapter) {
            return fromCallAdapter.read(error);
        }
        Request request = firstRequestOf(response.raw());
        HttpFailure answered = answered(describe(request), response.raw());
        return body == null ? answered : answered.withBody(startOf(body.source().getBuffer()));
    }

    /** Copies, so that the caller can still read the body, which Retrofit has buffered. */
    public static byte[] startOf(Buffer body) {
        Buffer copy = new Buffer();
        body.copyTo(copy, 0, Math.min(BODY_START, body.size()));
        return copy.readByteArray();
    }

    /** Describes an error of a client that is not tamed, where only stack traces tell the converter from the connection. */
    public static HttpFailure unanswered(HttpFailure request, Throwable error) {
        if (originOf(error) != Fact.UNDECODABLE) {
            return request;
        }
        // A converter may wrap the connection's error in one of its own.
        Throwable cut =
                Causes.find(error, link -> link instanceof IOException && originOf(link) == Fact.CONNECTION_FAILED);
        return request.with(cut != null ? Fact.CONNECTION_FAILED : Fact.UNDECODABLE);
    }

    private static @Nullable Fact originOf(Throwable error) {
        for (StackTraceElement frame : error.getStackTrace()) {
            String type = frame.getClassName();
            if (type.equals("retrofit2.OkHttpCall")) {
                return frame.getMethodName().equals("parseResponse") ? Fact.UNDECODABLE : null;
            }
            if (type.startsWith("okhttp3.internal.") || type.startsWith("retrofit2.OkHttpCall$")) {
                return Fact.CONNECTION_FAILED;
            }
        }
        return null;
    }

    private static HttpFailure describe(Request request) {
        HttpFailure failure = HttpFailure.ofRequest(request.method(), request.header(HttpFailure.IDEMPOTENCY_KEY));
        return RequestBodies.isOneShot(request) ? failure.with(Fact.BODY_SPENT) : failure;
    }

    /** Adds a response to the description of its request. */
    public static HttpFailure answered(HttpFailure request, okhttp3.Response response) {
        HttpFailure failure = request.withResponse(response.code(), response.headers()::values);
        if (isCacheMiss(response)) {
            return failure.with(Fact.LOCAL);
        }
        return mayFollowWork(response) ? failure.with(Fact.ANSWERED_BEFORE) : failure;
    }

    /** Returns true if OkHttp got to this response from one that a server may send after it has done the work. */
    public static boolean mayFollowWork(okhttp3.Response response) {
        for (okhttp3.Response prior = response.priorResponse(); prior != null; prior = prior.priorResponse()) {
            if (RequestErrors.mayFollowWork(prior.code())) {
                return true;
            }
        }
        return false;
    }

    /** OkHttp makes up a 504 when a request may only be answered from the cache, and the cache has no answer. */
    private static boolean isCacheMiss(okhttp3.Response response) {
        return response.code() == 504
                && response.networkResponse() == null
                && response.request().cacheControl().onlyIfCached();
    }

    /** A retry repeats the caller's request, not the GET that a redirect may have turned it into. */
    private static Request firstRequestOf(okhttp3.Response response) {
        return firstOf(response).request();
    }

    /** Returns the response that came before any redirect or other follow-up. */
    public static okhttp3.Response firstOf(okhttp3.Response response) {
        okhttp3.Response first = response;
        for (okhttp3.Response prior = response; prior != null; prior = prior.priorResponse()) {
            first = prior;
        }
        return first;
    }
}

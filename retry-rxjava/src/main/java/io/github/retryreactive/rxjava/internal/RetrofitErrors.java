package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.failure.RequestErrors;
import io.github.retryreactive.spi.FailureReader;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import okhttp3.MultipartBody;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.ResponseBody;
import okio.Buffer;
import org.jspecify.annotations.Nullable;
import retrofit2.HttpException;
import retrofit2.Invocation;
import retrofit2.Response;

/** Reads Retrofit's {@code HttpException}. Loaded only when Retrofit is on the class path. */
public final class RetrofitErrors implements FailureReader {
    /** How much of an error body the policy reads. */
    private static final int BODY_START = 64 * 1024;

    /** By response, so that it also holds for an {@code HttpException} that the caller makes of one. */
    private static final Map<Response<?>, HttpFailure> FROM_CALL_ADAPTER =
            Collections.synchronizedMap(new WeakHashMap<>());

    /** Keeps what the call adapter knows about a response, for operators above it. */
    public static void remember(Response<?> response, HttpFailure description) {
        FROM_CALL_ADAPTER.put(response, description);
    }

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
        HttpFailure known = FROM_CALL_ADAPTER.get(response);
        if (known != null) {
            return known;
        }
        Request request = firstRequestOf(response.raw());
        HttpFailure answered = answered(describe(request, request.header(HttpFailure.IDEMPOTENCY_KEY)), response.raw());
        ResponseBody body = response.errorBody();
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

    /** Describes a request that was sent with the given key. */
    public static HttpFailure describe(Request request, @Nullable String idempotencyKey) {
        HttpFailure failure = HttpFailure.ofRequest(request.method(), idempotencyKey);
        return isOneShot(request) ? failure.with(Fact.BODY_SPENT) : failure;
    }

    /** Adds a response to the description of its request. */
    public static HttpFailure answered(HttpFailure request, okhttp3.Response response) {
        HttpFailure failure = request.withResponse(response.code(), response.headers()::values);
        if (isCacheMiss(response)) {
            return failure.with(Fact.LOCAL);
        }
        for (okhttp3.Response prior = response.priorResponse(); prior != null; prior = prior.priorResponse()) {
            if (RequestErrors.mayFollowWork(prior.code())) {
                return failure.with(Fact.ANSWERED_BEFORE);
            }
        }
        return failure;
    }

    /** OkHttp makes up a 504 when a request may only be answered from the cache, and the cache has no answer. */
    private static boolean isCacheMiss(okhttp3.Response response) {
        return response.code() == 504
                && response.networkResponse() == null
                && response.request().cacheControl().onlyIfCached();
    }

    /**
     * Returns whether the request's body can be written only once. The method's arguments are searched too, because
     * Retrofit hides {@code isOneShot()} when a header sets the content type, and so does OkHttp 4's multipart body.
     */
    public static boolean isOneShot(Request request) {
        Invocation invocation = request.tag(Invocation.class);
        return request.body() != null
                && (holdsOneShot(request.body()) || (invocation != null && holdsOneShot(invocation.arguments(), 2)));
    }

    /** Parts come alone, or in a list, array or map: no deeper, and a user's own collections may contain themselves. */
    private static boolean holdsOneShot(@Nullable Object argument, int depth) {
        if (argument instanceof RequestBody body) {
            return holdsOneShot(body);
        }
        if (argument instanceof MultipartBody.Part part) {
            return holdsOneShot(part.body());
        }
        return depth > 0 && elementsOf(argument).stream().anyMatch(element -> holdsOneShot(element, depth - 1));
    }

    private static boolean holdsOneShot(RequestBody body) {
        return body.isOneShot()
                || body.isDuplex()
                || (body instanceof MultipartBody multipart && holdsOneShot(multipart.parts(), 1));
    }

    private static Collection<?> elementsOf(@Nullable Object argument) {
        if (argument instanceof Map<?, ?> map) {
            return map.values();
        }
        if (argument instanceof Object[] array) {
            return Arrays.asList(array);
        }
        return argument instanceof Collection<?> collection ? collection : Collections.emptyList();
    }

    /** A retry repeats the caller's request, not the GET that a redirect may have turned it into. */
    private static Request firstRequestOf(okhttp3.Response response) {
        okhttp3.Response first = response;
        for (okhttp3.Response prior = response; prior != null; prior = prior.priorResponse()) {
            first = prior;
        }
        return first.request();
    }
}

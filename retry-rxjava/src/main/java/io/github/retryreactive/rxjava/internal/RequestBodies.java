package io.github.retryreactive.rxjava.internal;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import okhttp3.FormBody;
import okhttp3.MediaType;
import okhttp3.MultipartBody;
import okhttp3.Request;
import okhttp3.RequestBody;
import okio.ByteString;
import org.jspecify.annotations.Nullable;
import retrofit2.Invocation;

/**
 * Tells how often a request's body can be written. The service method's arguments are searched, because Retrofit wraps a
 * body when a header sets the content type, and a multipart body hides what its parts are.
 */
public final class RequestBodies {
    /** OkHttp's classes for bytes in memory have no names. Only these factories exist in all its versions. */
    @SuppressWarnings("deprecation")
    private static final List<Class<?>> IN_MEMORY = Arrays.asList(
            RequestBody.create((MediaType) null, new byte[0]).getClass(),
            RequestBody.create((MediaType) null, ByteString.EMPTY).getClass(),
            FormBody.class,
            MultipartBody.class);

    private RequestBodies() {}

    /** Returns true if the body can be written only once. */
    public static boolean isOneShot(Request request) {
        Predicate<RequestBody> once = body -> body.isOneShot() || body.isDuplex();
        return request.body() != null && (holds(request.body(), once, 0) || holds(argumentsOf(request), once, 2));
    }

    /** Returns true if there is no body, or it comes from a converter or from bytes, so two attempts can write it at once. */
    public static boolean isInMemory(Request request) {
        return request.body() == null || !holds(argumentsOf(request), body -> !IN_MEMORY.contains(body.getClass()), 2);
    }

    private static @Nullable Object argumentsOf(Request request) {
        Invocation invocation = request.tag(Invocation.class);
        return invocation == null ? null : invocation.arguments();
    }

    /** Parts come alone, or in a list, array or map: no deeper, and a user's own collections may contain themselves. */
    private static boolean holds(@Nullable Object argument, Predicate<RequestBody> test, int depth) {
        if (argument instanceof RequestBody body) {
            return test.test(body) || (body instanceof MultipartBody multipart && holds(multipart.parts(), test, 1));
        }
        if (argument instanceof MultipartBody.Part part) {
            return holds(part.body(), test, 0);
        }
        return depth > 0 && elementsOf(argument).stream().anyMatch(element -> holds(element, test, depth - 1));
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
}

package io.github.retryreactive.rxjava.internal;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.spi.Causes;
import io.github.retryreactive.spi.FailureReader;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;
import retrofit2.HttpException;
import retrofit2.Response;

/** Reads Retrofit's {@code HttpException}. Loaded only when Retrofit is on the class path. */
public final class RetrofitErrors implements FailureReader {

    @Override
    public @Nullable HttpFailure read(Throwable error) {
        if (!(Causes.find(error, HttpException.class::isInstance) instanceof HttpException failure)) {
            return null;
        }
        Response<?> response = failure.response();
        if (response == null) {
            // It was deserialized, and kept only its status.
            return HttpFailure.ofRequest(null, null).withResponse(failure.code(), okhttp3.Headers.of()::values);
        }
        Request request = firstRequestOf(response.raw());
        return HttpFailure.ofRequest(request.method(), request.header(HttpFailure.IDEMPOTENCY_KEY))
                .withResponse(failure.code(), response.headers()::values);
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

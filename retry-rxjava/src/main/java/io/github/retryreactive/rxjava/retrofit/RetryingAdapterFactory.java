package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.internal.client.ClientOptions;
import io.github.retryreactive.rxjava.internal.Options;
import java.lang.annotation.Annotation;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;
import retrofit2.CallAdapter;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.Result;

/** Puts a {@link RetryingAdapter} around the adapter that each RxJava service method would otherwise have. */
final class RetryingAdapterFactory extends CallAdapter.Factory {
    private final ClientOptions<Request> client;
    private final Options options;

    RetryingAdapterFactory(ClientOptions<Request> client, Options options) {
        this.client = client;
        this.options = options;
    }

    @Override
    public @Nullable CallAdapter<?, ?> get(Type returnType, Annotation[] annotations, Retrofit retrofit) {
        RxType type = RxType.of(getRawType(returnType));
        if (type == null) {
            return null;
        }
        CallAdapter<?, ?> next = retrofit.nextCallAdapter(this, returnType, annotations);
        boolean emitsResult = returnType instanceof ParameterizedType generic
                && getRawType(getParameterUpperBound(0, generic)) == Result.class;
        return new RetryingAdapter<>(client, options, next, type, emitsResult, retrofit.callFactory(), annotations);
    }
}

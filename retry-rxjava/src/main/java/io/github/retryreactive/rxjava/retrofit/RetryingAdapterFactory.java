package io.github.retryreactive.rxjava.retrofit;

import java.lang.annotation.Annotation;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import okhttp3.OkHttpClient;
import org.jspecify.annotations.Nullable;
import retrofit2.CallAdapter;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.Result;

/** Puts a {@link RetryingAdapter} around the adapter that each RxJava service method would otherwise have. */
final class RetryingAdapterFactory extends CallAdapter.Factory {
    private final ClientSettings settings;

    RetryingAdapterFactory(ClientSettings settings) {
        this.settings = settings;
    }

    @Override
    public @Nullable CallAdapter<?, ?> get(Type returnType, Annotation[] annotations, Retrofit retrofit) {
        RxType type = RxType.of(getRawType(returnType));
        if (type == null) {
            return null;
        }
        // Any other kind of call factory may well have a tamed client inside.
        if (settings.addsHeaders() && retrofit.callFactory() instanceof OkHttpClient client && !Taming.isIn(client)) {
            throw new IllegalStateException("A call adapter cannot add headers by itself: idempotencyKeys and"
                    + " attemptHeader need Retrofit.Builder.client(RetrofitRetry.tame(client))");
        }
        CallAdapter<?, ?> next = retrofit.nextCallAdapter(this, returnType, annotations);
        boolean emitsResult = returnType instanceof ParameterizedType generic
                && getRawType(getParameterUpperBound(0, generic)) == Result.class;
        boolean watched = retrofit.callFactory() instanceof OkHttpClient client && Taming.seesAllThatIsSentBy(client);
        return new RetryingAdapter<>(settings, next, type, emitsResult, watched, annotations);
    }
}

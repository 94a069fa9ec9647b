package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.RetriesStoppedException;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.rxjava.internal.RetrofitErrors;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Notification;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.function.UnaryOperator;
import okhttp3.Request;
import okhttp3.ResponseBody;
import okio.Timeout;
import org.jspecify.annotations.Nullable;
import retrofit2.Call;
import retrofit2.Callback;
import retrofit2.HttpException;
import retrofit2.Response;

/**
 * One attempt. It is the {@code Call} that the next adapter runs, so it sees what really happened, whatever that adapter
 * makes of it: a body, a {@code Response}, a {@code Result} or an error.
 *
 * @param <R> the type of the response's body
 */
final class Exchange<R> implements Call<R> {
    final Wire wire;
    private final RetryingAdapter<R> adapter;
    private final UnaryOperator<Response<R>> onResponse;
    private volatile Call<R> call;
    private volatile boolean cancelled;
    private volatile @Nullable Response<R> response;
    private volatile @Nullable Throwable error;

    /** What the next adapter signalled. */
    private volatile Notification<?> signal = Notification.createOnComplete();

    private volatile @Nullable Throwable failure;

    Exchange(Call<R> call, Wire wire, RetryingAdapter<R> adapter, UnaryOperator<Response<R>> onResponse) {
        this.call = call;
        this.wire = wire;
        this.adapter = adapter;
        this.onResponse = onResponse;
    }

    /** Runs this through the next adapter. An error response is a value, so that it is never wrapped; so is any item. */
    Single<Exchange<R>> run() {
        return adapter.run(this).materialize().flatMap(this::endWith).doOnDispose(this::cancel);
    }

    private Single<Exchange<R>> endWith(Notification<?> ending) {
        signal = ending;
        Response<R> answer = response;
        if (answer != null && !answer.isSuccessful()) {
            failure = ending.isOnError() ? ending.getError() : new HttpException(answer);
        } else if (ending.isOnError()) {
            closeStreamedBody();
            return Single.error(ending.getError());
        } else {
            failure = error;
        }
        return Single.just(this);
    }

    /** The failure that this stands for as a value, as rules and listeners see it. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    @Nullable
    Response<R> response() {
        return response;
    }

    /** What the caller would have got without retries. */
    Maybe<Object> outcome() {
        Response<R> answer = response;
        if (answer != null && answer.errorBody() instanceof ErrorBody body) {
            body.rewind();
        }
        return Single.just(signal).dematerialize(ending -> ending).map(Object.class::cast);
    }

    /** Gives the caller an equal {@code HttpException} with the reason as its cause. The first is the reason's own cause. */
    @SuppressWarnings("deprecation") // Retrofit's RxJava adapter still raises its own subclass.
    void explainWith(RetriesStoppedException reason) {
        Response<R> answer = response;
        if (answer != null && signal.getError() instanceof retrofit2.adapter.rxjava3.HttpException) {
            signal = Notification.createOnError(new retrofit2.adapter.rxjava3.HttpException(answer).initCause(reason));
        }
    }

    /** Adds what became of the request to its description. */
    HttpFailure describe(HttpFailure request, Throwable raised) {
        Response<R> answer = response;
        if (answer != null) {
            return answer.errorBody() instanceof ErrorBody body
                    ? body.describe(request)
                    : wire.answered(request, answer.raw());
        }
        Throwable own = error;
        if (wire.isStamped()) {
            return wire.describe(request, own);
        }
        return RetrofitErrors.unanswered(request, own != null ? own : raised);
    }

    /** Frees the connection under a {@code @Streaming} body that the caller will never get. */
    void closeStreamedBody() {
        Response<R> answer = response;
        if (adapter.streams && answer != null && answer.body() instanceof ResponseBody body) {
            body.close();
        }
    }

    @Override
    public Response<R> execute() throws IOException {
        Request request = call.request();
        wire.attachTo(request);
        try {
            return received(call.execute());
        } catch (IOException thrown) {
            IOException explained = explained(thrown);
            error = explained;
            throw explained;
        } catch (RuntimeException thrown) {
            error = thrown;
            throw thrown;
        } finally {
            Wire.detachFrom(request);
        }
    }

    @Override
    public void enqueue(Callback<R> callback) {
        adapter.enqueues = true;
        Request request;
        try {
            request = call.request();
        } catch (RuntimeException unbuildable) {
            error = unbuildable;
            callback.onFailure(this, unbuildable);
            return;
        }
        wire.attachTo(request);
        call.enqueue(new Callback<>() {
            @Override
            public void onResponse(Call<R> inner, Response<R> answer) {
                Wire.detachFrom(request);
                callback.onResponse(Exchange.this, received(answer));
            }

            @Override
            public void onFailure(Call<R> inner, Throwable thrown) {
                Wire.detachFrom(request);
                Throwable explained = thrown instanceof IOException io ? explained(io) : thrown;
                error = explained;
                callback.onFailure(Exchange.this, explained);
            }
        });
    }

    private Response<R> received(Response<R> arrived) {
        Response<R> answer = onResponse.apply(arrived);
        response = answer;
        if (cancelled) {
            closeStreamedBody();
        }
        return answer;
    }

    /** A call that OkHttp's dispatcher cancelled fails like a broken connection, but must stay cancelled. */
    private IOException explained(IOException thrown) {
        boolean timedOut = thrown instanceof InterruptedIOException;
        return call.isCanceled() && !timedOut ? new IOException("Canceled", thrown) : thrown;
    }

    @Override
    public void cancel() {
        cancelled = true;
        wire.excuseTargetUnlessStamped();
        call.cancel();
        closeStreamedBody();
    }

    /**
     * OkHttp also cancels a call by itself, as when {@code callTimeout} expires. Retrofit's adapter would take that for
     * its subscriber's doing, and stay silent for ever.
     */
    @Override
    public boolean isCanceled() {
        return cancelled;
    }

    /** The next adapter clones its call for each subscription, and this must go on seeing it. */
    @Override
    public Call<R> clone() {
        if (call.isExecuted()) {
            closeStreamedBody();
            call = call.clone();
            cancelled = false;
            response = null;
            error = null;
        }
        return this;
    }

    @Override
    public boolean isExecuted() {
        return call.isExecuted();
    }

    @Override
    public Request request() {
        return call.request();
    }

    @Override
    public Timeout timeout() {
        return call.timeout();
    }
}

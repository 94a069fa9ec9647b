package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.CallRejectedException;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetriesStoppedException;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Marks;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.rxjava.internal.Options;
import io.github.retryreactive.rxjava.internal.RetrofitErrors;
import io.github.retryreactive.rxjava.internal.SingleRetry;
import io.github.retryreactive.spi.FailureReader;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.util.EnumSet;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;
import retrofit2.Call;
import retrofit2.Response;

/**
 * One subscription to a call. It makes the attempts and describes their failures; the core's loop decides. Only the
 * loop's current owner touches it.
 *
 * @param <R> the type of the response's body
 */
final class RetryingCall<R> implements FailureReader, ValueJudge<Exchange<R>> {
    private final RetryingAdapter<R> adapter;
    private final Call<R> first;
    private final Request request;
    private final @Nullable String generatedKey;
    private volatile @Nullable Exchange<R> latest;
    private int attempts;
    private boolean gaveUp;

    RetryingCall(RetryingAdapter<R> adapter, Call<R> first, @Nullable String generatedKey) {
        this.adapter = adapter;
        this.first = first;
        this.request = first.request();
        this.generatedKey = generatedKey;
        this.gaveUp = adapter.noRetry;
    }

    Maybe<Object> outcome() {
        Calls calls = Calls.of(adapter.policyFor(request));
        Options options = adapter.settings.options.forRequest(this);
        return SingleRetry.of(Single.defer(this::attempt), calls, options, this)
                .onErrorResumeNext(this::lastResponseOr)
                .flatMapMaybe(this::handOver);
    }

    private Single<Exchange<R>> attempt() {
        Exchange<R> previous = latest;
        int number = ++attempts;
        Call<R> call = previous == null ? first : first.clone();
        Exchange<R> exchange = new Exchange<>(
                call,
                new Wire(outgoing -> stamp(outgoing, call.request(), number)),
                previous != null && previous.blockedItsSubscriber());
        latest = exchange;
        Single<Exchange<R>> attempt = exchange.through(adapter::run);
        // A synchronous adapter would block the default scheduler, whose few threads run everybody's timers.
        return exchange.blockedItsSubscriber() && !adapter.settings.options.hasOwnScheduler()
                ? attempt.subscribeOn(Schedulers.io())
                : attempt;
    }

    /** Retrofit builds each attempt's body anew, from arguments that may have changed and with a new multipart boundary. */
    private Request stamp(Request outgoing, Request built, int attempt) {
        Request.Builder stamped = outgoing.newBuilder();
        if (outgoing.body() == built.body()) {
            stamped.method(outgoing.method(), request.body());
        }
        if (generatedKey != null) {
            stamped.header(HttpFailure.IDEMPOTENCY_KEY, generatedKey);
        }
        if (adapter.settings.attemptHeader != null) {
            stamped.header(adapter.settings.attemptHeader, Integer.toString(attempt));
        }
        return stamped.build();
    }

    @Override
    public @Nullable Throwable failureIn(Exchange<R> exchange) {
        return exchange.failure();
    }

    @Override
    public boolean release(Exchange<R> exchange) {
        exchange.closeStreamedBody();
        return true;
    }

    @Override
    public HttpFailure read(Throwable error) {
        Exchange<R> exchange = latest;
        if (exchange == null) {
            return asWritten();
        }
        // A key counts only if it was sent.
        HttpFailure sent = generatedKey != null && exchange.wire.isStamped()
                ? adapter.describe(request, generatedKey)
                : asWritten();
        return exchange.describe(
                adapter.watched && exchange.wire.closeUnused() ? sent.with(Fact.NEVER_SENT) : sent, error);
    }

    @Override
    public HttpFailure seenFromAbove() {
        return adapter.noRetry ? asWritten().with(Fact.GIVEN_UP_ON) : asWritten();
    }

    /** Without the generated key, which would not protect a new call of the service method. */
    private HttpFailure asWritten() {
        return adapter.describe(request, request.header(HttpFailure.IDEMPOTENCY_KEY));
    }

    @Override
    public void onGiveUp(Throwable error) {
        gaveUp = true;
        Marks.leave(error, EnumSet.of(Deed.GAVE_UP));
    }

    /** Retrofit has buffered the last response, so it can be handed over even if the call stops after a wait. */
    private Single<Exchange<R>> lastResponseOr(Throwable error) {
        Exchange<R> exchange = latest;
        if (exchange == null) {
            return Single.error(error);
        }
        Throwable cause = error instanceof RetriesStoppedException stop && stop.reason() != StopReason.CALLBACK_FAILED
                ? stop.getCause()
                : error;
        if (exchange.failure() != null && (cause == exchange.failure() || cause instanceof CallRejectedException)) {
            return Single.just(exchange);
        }
        shieldFromOuterRetries(exchange, error);
        return Single.error(error);
    }

    /** An operator above would see a bare error, which names no method and may look like a broken connection. */
    private void shieldFromOuterRetries(Exchange<R> exchange, Throwable error) {
        HttpFailure failure = exchange.describe(asWritten(), error);
        boolean harmless = failure.isTransient(true, false)
                && failure.isSafeToRepeat(Idempotency.BY_METHOD)
                && failure.isReplayable();
        if (gaveUp || !harmless) {
            Marks.leave(error, EnumSet.of(Deed.GAVE_UP));
        }
    }

    private Maybe<Object> handOver(Exchange<R> exchange) {
        Response<R> response = exchange.response();
        Throwable error = exchange.failure();
        if (response != null && !response.isSuccessful()) {
            HttpFailure failure = RetrofitErrors.answered(asWritten(), response.raw());
            RetrofitErrors.remember(response, gaveUp ? failure.with(Fact.GIVEN_UP_ON) : failure);
        } else if (error != null) {
            shieldFromOuterRetries(exchange, error);
        }
        return exchange.outcome();
    }
}

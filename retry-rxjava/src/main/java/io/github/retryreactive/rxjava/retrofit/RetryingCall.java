package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.RetriesStoppedException;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.client.ClientCall;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Calls;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.EnclosingAttempt;
import io.github.retryreactive.internal.loop.Marks;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.rxjava.internal.RequestBodies;
import io.github.retryreactive.rxjava.internal.SingleRetry;
import io.github.retryreactive.spi.Decision;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Notification;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.disposables.CompositeDisposable;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import okhttp3.Request;
import okhttp3.ResponseBody;
import org.jspecify.annotations.Nullable;
import retrofit2.Call;
import retrofit2.Response;

/**
 * One subscription to a call. It makes the attempts and describes their failures, and the core's loop decides. Two
 * attempts may run at once, so what belongs to one is in its {@link Exchange}.
 *
 * @param <R> the type of the response's body
 */
final class RetryingCall<R> extends ClientCall implements ValueJudge<Exchange<R>> {
    private final RetryingAdapter<R> adapter;
    private final Call<R> first;
    private final Request request;
    private final RetryPolicy policy;
    private final @Nullable String madeKey;
    private final boolean oneShot;
    private final @Nullable CompositeDisposable onDispose;
    private final Thread subscriber = Thread.currentThread();

    /** An error that may look like a broken connection to an operator above, but is known not to be transient. */
    private volatile @Nullable Throwable misleading;

    RetryingCall(
            RetryingAdapter<R> adapter,
            Call<R> first,
            @Nullable String madeKey,
            boolean oneShot,
            @Nullable CompositeDisposable onDispose) {
        super(
                adapter.client,
                first.request().method(),
                first.request().header(HttpFailure.IDEMPOTENCY_KEY),
                adapter.idempotent,
                !adapter.noRetry);
        this.adapter = adapter;
        this.first = first;
        this.request = first.request();
        this.policy = adapter.policyFor(request);
        this.madeKey = madeKey;
        this.oneShot = oneShot;
        this.onDispose = onDispose;
    }

    Maybe<Object> outcome() {
        // An attempt includes reading the body, so the loop would time the whole of it and not its gaps.
        Calls calls = Calls.of(policy).withoutIdleTimeout();
        return SingleRetry.of(Single.defer(this::attempt), calls, adapter.options.forRequest(this), this)
                .doOnError(this::shieldIfMisleading)
                .flatMapMaybe(exchange -> {
                    shieldIfMisleading(exchange.failure());
                    return exchange.outcome();
                });
    }

    private Single<Exchange<R>> attempt() {
        AttemptRecord record = Objects.requireNonNull(EnclosingAttempt.current());
        Call<R> call = record.number() == 1 ? first : first.clone();
        Wire wire = new Wire(policy, outgoing -> stamp(outgoing, call.request(), record));
        Exchange<R> exchange = new Exchange<>(call, wire, adapter, response -> received(response, record));
        record.readFailureWith(error -> describe(exchange, error));
        // A synchronous adapter would block the default scheduler, whose few threads run everybody's timers.
        boolean onTimer = record.number() > 1 || Thread.currentThread() != subscriber;
        Single<Exchange<R>> attempt = onTimer && !adapter.enqueues && !adapter.options.hasOwnScheduler()
                ? exchange.run().subscribeOn(Schedulers.io())
                : exchange.run();
        Duration idle = policy.idleTimeout().orElse(null);
        return idle == null || policy.attemptTimeout().isPresent() ? attempt : answeredWithin(idle, attempt, wire);
    }

    /** Races notifications, since RxJava treats the loser's error as undeliverable. */
    private <T> Single<T> answeredWithin(Duration limit, Single<T> attempt, Wire wire) {
        Single<Notification<T>> silence = Single.timer(
                        Math.min(Nanos.of(limit), Nanos.LONGEST_WAIT),
                        TimeUnit.NANOSECONDS,
                        adapter.options.scheduler())
                .flatMap(tick -> wire.isAnswered()
                        ? Single.never()
                        : Single.just(Notification.createOnError(new TimeoutException("No response came within the"
                                + " idleTimeout of retry policy '" + policy.name() + "', which is " + limit))));
        return silence.ambWith(attempt.materialize())
                .dematerialize(ending -> ending)
                .toSingle();
    }

    /** Retrofit builds each attempt's body anew, from arguments that may have changed and with a new multipart boundary. */
    private Request stamp(Request outgoing, Request built, AttemptRecord attempt) {
        Request.Builder stamped = outgoing.newBuilder();
        if (outgoing.body() == built.body()) {
            stamped.method(outgoing.method(), request.body());
        }
        addHeaders(attempt, stamped::header);
        return stamped.build();
    }

    /** Tells the gate and the pacer about a response, and returns the response to pass on. */
    @SuppressWarnings("unchecked") // The body is replaced only where it is a ResponseBody already.
    private Response<R> received(Response<R> response, AttemptRecord attempt) {
        okhttp3.Response raw = response.raw();
        if (attempt.permissions != null && raw.networkResponse() == null && raw.cacheResponse() != null) {
            // An answer from the cache says nothing about the service, and its rate-limit headers are old.
            attempt.permissions.onIgnored();
        } else {
            reportQuota(attempt, raw.headers()::values);
        }
        ResponseBody errorBody = response.errorBody();
        if (errorBody != null) {
            return Response.error(new ErrorBody(errorBody, this, raw), raw);
        }
        if (adapter.streams
                && attempt.permissions != null
                && attempt.permissions.hasTurn()
                && response.body() instanceof ResponseBody body) {
            WatchedBody watched = new WatchedBody(body, false, attempt.permissions.holdTurn());
            if (onDispose != null) {
                // An operator such as zip may be holding the body when it is disposed, and then just drops it.
                onDispose.add(Disposable.fromRunnable(watched::endUnlessBeingRead));
            }
            return Response.success((R) watched, raw);
        }
        return response;
    }

    private HttpFailure describe(Exchange<R> exchange, Throwable error) {
        // A key counts only if it was sent.
        HttpFailure sent = exchange.wire.isStamped() ? asSent() : asWritten();
        boolean neverSent = adapter.watched && exchange.wire.closeUnused();
        HttpFailure failure = exchange.describe(neverSent ? sent.with(Fact.NEVER_SENT) : sent, error);
        if (exchange.response() == null && !failure.isTransient(true, false)) {
            misleading = error;
        }
        return failure;
    }

    private void shieldIfMisleading(@Nullable Throwable error) {
        if (error != null && error == misleading) {
            Marks.leave(error, EnumSet.of(Deed.GAVE_UP));
        }
    }

    /** Describes an attempt that timed out before it began. Any other has a reader of its own. */
    @Override
    public HttpFailure read(Throwable error) {
        return asWritten();
    }

    @Override
    protected @Nullable String madeKey() {
        return madeKey;
    }

    @Override
    protected boolean isBodySpent() {
        return oneShot;
    }

    @Override
    protected boolean hasStreamedBody() {
        return oneShot || !RequestBodies.isInMemory(request);
    }

    @Override
    public @Nullable Throwable failureIn(Exchange<R> exchange) {
        return exchange.failure();
    }

    /** Retrofit has buffered an error response, so the caller can get it even if the call stops after a wait. */
    @Override
    public boolean keeps(Exchange<R> exchange) {
        return true;
    }

    @Override
    public Exchange<R> stoppedOn(Exchange<R> exchange, Decision.Stop stop) {
        if (stop.error() instanceof RetriesStoppedException reason) {
            exchange.explainWith(reason);
        }
        return exchange;
    }

    @Override
    public boolean release(Exchange<R> exchange) {
        exchange.closeStreamedBody();
        return true;
    }
}

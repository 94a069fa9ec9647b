package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetriesStoppedException;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.client.ClientCall;
import io.github.retryreactive.internal.client.KeyedPolicies;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Decider;
import io.github.retryreactive.internal.loop.DeciderFactory;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.internal.loop.ThreadScope;
import io.github.retryreactive.internal.loop.ValueJudge;
import io.github.retryreactive.rxjava.internal.SingleRetry;
import io.github.retryreactive.spi.Decision;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.disposables.CompositeDisposable;
import io.reactivex.rxjava3.disposables.Disposable;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.io.IOException;
import java.util.OptionalLong;
import java.util.function.Consumer;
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
    private final OptionalLong cost;
    private final @Nullable String madeKey;
    private final boolean oneShot;
    private final @Nullable Upload upload;
    private final CompositeDisposable onDispose;
    private final Thread subscriber = Thread.currentThread();

    /** An error that may look like a broken connection to an operator above, but is known not to be transient. */
    private volatile @Nullable Throwable misleading;

    RetryingCall(
            RetryingAdapter<R> adapter,
            Call<R> first,
            KeyedPolicies.@Nullable Lease lease,
            @Nullable String madeKey,
            boolean oneShot,
            CompositeDisposable onDispose) {
        super(
                adapter.client,
                lease,
                adapter.routeOf(first.request()),
                first.request().method(),
                first.request().header(HttpFailure.IDEMPOTENCY_KEY),
                adapter.idempotent,
                !adapter.noRetry);
        this.adapter = adapter;
        this.first = first;
        this.request = first.request();
        this.policy = adapter.policyFor(request, lease);
        this.cost = costOf(request, policy);
        this.madeKey = madeKey;
        this.oneShot = oneShot;
        this.upload = oneShot ? null : Upload.of(request);
        this.onDispose = onDispose;
    }

    /** Only under {@code maxCost}, since a program that has none may use a tag of this type for something else. */
    private static OptionalLong costOf(Request request, RetryPolicy policy) {
        Long tag = request.tag(Long.class);
        return tag != null && policy.pacer().flatMap(Pacer::costPeriod).isPresent()
                ? Surface.checkedCost(tag)
                : OptionalLong.empty();
    }

    @Override
    public OptionalLong cost() {
        return cost;
    }

    Maybe<Object> outcome() {
        return SingleRetry.of(
                        Single.defer(this::attempt), DeciderFactory.of(policy), adapter.options.forRequest(this), this)
                .flatMapMaybe(Exchange::outcome);
    }

    private Single<Exchange<R>> attempt() {
        if (!(ThreadScope.current() instanceof AttemptRecord record)) {
            return Single.never(); // Another thread has just ended the attempt.
        }
        String url = urlFor(record);
        adapter.noteQueue(record);
        if (upload != null) {
            upload.onAttempt();
        }
        Call<R> call = record.number() == 1 ? first : first.clone();
        Wire wire = new Wire(
                policy, record, request.method(), upload, outgoing -> stamp(outgoing, call.request(), url, record));
        Exchange<R> exchange = new Exchange<>(call, wire, adapter, response -> received(call, wire, response, record));
        record.request().readFailureWith(error -> {
            HttpFailure failure = describe(exchange, error);
            // The cache's own 504 and a body that we broke off say nothing about the target.
            if (failure.has(Fact.LOCAL) || !wire.isStamped()) {
                excuseTarget(record);
            }
            return failure;
        });
        // A synchronous adapter would block the default scheduler, whose few threads run everybody's timers.
        boolean onTimer = record.number() > 1 || Thread.currentThread() != subscriber;
        return onTimer && !adapter.enqueues && !adapter.options.hasOwnScheduler()
                ? exchange.run().subscribeOn(Schedulers.io())
                : exchange.run();
    }

    /** Retrofit builds each attempt's body anew, from arguments that may have changed and with a new multipart boundary. */
    private Request stamp(Request outgoing, Request built, @Nullable String url, AttemptRecord attempt) {
        Request.Builder stamped = outgoing.newBuilder();
        if (url != null) {
            stamped.url(url);
        }
        if (outgoing.body() == built.body()) {
            stamped.method(outgoing.method(), request.body());
        }
        addHeaders(attempt, stamped::header);
        return stamped.build();
    }

    /** Tells the gate and the pacer about a response, and returns the response to pass on. */
    @SuppressWarnings("unchecked") // The body is replaced only where it is a ResponseBody already.
    private Response<R> received(Call<R> call, Wire wire, Response<R> response, AttemptRecord attempt) {
        okhttp3.Response raw = response.raw();
        if (upload != null) {
            upload.onResponse(call.request(), raw);
        }
        if (attempt.admission != null && raw.networkResponse() == null && raw.cacheResponse() != null) {
            // An answer from the cache says nothing about the service, and its rate-limit headers are old.
            excuseTarget(attempt);
            attempt.admission.onIgnored();
        } else {
            reportQuota(attempt, raw.headers()::values);
        }
        ResponseBody errorBody = response.errorBody();
        if (errorBody != null) {
            return Response.error(new ErrorBody(errorBody, this, wire, raw), raw);
        }
        if (!adapter.streams || !(response.body() instanceof ResponseBody body)) {
            return response;
        }
        Runnable slot = holdForBody(attempt);
        Decider write = attempt.write();
        Consumer<Throwable> blame = blameForBody(attempt);
        if (slot != null || write != null || blame != null) {
            Consumer<IOException> onBroken = error -> {
                // OkHttp's callTimeout cancels the call too, and a slow reader can use that time up.
                if (blame != null && !call.isCanceled()) {
                    blame.accept(error);
                }
            };
            WatchedBody watched = new WatchedBody(body, false, slot == null ? () -> {} : slot, onBroken, write);
            // An operator such as zip may be holding the body when it is disposed, and then just drops it.
            onDispose.add(Disposable.fromRunnable(watched::onDisposed));
            return Response.success((R) watched, raw);
        }
        return response;
    }

    private HttpFailure describe(Exchange<R> exchange, Throwable error) {
        if (upload != null && adapter.hasNoInterceptors()) {
            upload.onErrorOfPlainClient(asWritten(), error);
        }
        // A key counts only if it was sent.
        HttpFailure sent = exchange.wire.isStamped() ? asSent() : asWritten();
        boolean neverSent = adapter.watched && exchange.wire.closeUnused();
        HttpFailure failure = exchange.describe(neverSent ? sent.with(Fact.NEVER_SENT) : sent, error);
        if (exchange.response() == null && !failure.isTransient(true, false)) {
            misleading = error;
        }
        return upload != null && upload.wasShortened() ? failure.with(Fact.LOCAL) : failure;
    }

    @Override
    public boolean isMisleading(Throwable error) {
        return error == misleading;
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
        return oneShot || (upload != null && upload.isSpent());
    }

    @Override
    protected boolean isBodySpentForNewCall() {
        return upload != null && upload.isSpentForNewCall();
    }

    @Override
    protected boolean hasStreamedBody() {
        return oneShot || upload != null;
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

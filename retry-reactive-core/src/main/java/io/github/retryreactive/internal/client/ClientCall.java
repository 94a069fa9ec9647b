package io.github.retryreactive.internal.client;

import io.github.retryreactive.Targets;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.failure.ErrorKind;
import io.github.retryreactive.internal.http.RateLimit;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.InnerStop;
import io.github.retryreactive.internal.loop.Surface;
import io.github.retryreactive.internal.pacer.Turn;
import io.github.retryreactive.internal.routing.Visit;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rules for one request of an HTTP client. The WebClient filter and the Retrofit adapter extend this with what their
 * client says about the request's body and its errors.
 *
 * <p>The request looks different from above. An operator there would make the call anew, and so get a new key: to that
 * operator, a key that this library made is no key.
 */
public abstract class ClientCall implements Surface {
    private final ClientOptions<?> options;
    private final String method;
    private final @Nullable String ownKey;
    private final boolean declaredIdempotent;
    private final boolean mayRetry;
    private final KeyedPolicies.@Nullable Lease lease;
    private final BaseUris.@Nullable Routed routed;
    private volatile InnerStop stop = InnerStop.NONE;

    /**
     * Takes what the options say about the request, and the request as the user wrote it.
     *
     * @param lease the policy of the request's key, if it has one
     * @param routed null unless the request is for the client's targets
     * @param ownKey its {@code Idempotency-Key}
     */
    protected ClientCall(
            ClientOptions<?> options,
            KeyedPolicies.@Nullable Lease lease,
            BaseUris.@Nullable Routed routed,
            String method,
            @Nullable String ownKey,
            boolean declaredIdempotent,
            boolean mayRetry) {
        this.options = options;
        this.lease = lease;
        this.routed = routed;
        this.method = method;
        this.ownKey = ownKey;
        this.declaredIdempotent = declaredIdempotent;
        this.mayRetry = mayRetry;
    }

    /** Returns the key from {@link ClientOptions#newKeyFor}, which is the same for every attempt; or null. */
    protected abstract @Nullable String madeKey();

    /** Returns true if the body cannot be sent again. */
    protected abstract boolean isBodySpent();

    /** Returns true if a new call, which knows nothing of this one, might get only what is left of the body. */
    protected boolean isBodySpentForNewCall() {
        return false;
    }

    /** Returns true unless the body is absent or is known to be bytes in memory. */
    protected abstract boolean hasStreamedBody();

    /** Describes the request as the user wrote it. */
    protected final HttpFailure asWritten() {
        return describe(ownKey);
    }

    /** Describes the request with the key that was made for it. */
    protected final HttpFailure asSent() {
        String made = madeKey();
        return describe(made != null ? made : ownKey);
    }

    private HttpFailure describe(@Nullable String key) {
        HttpFailure request = HttpFailure.ofRequest(method, key);
        HttpFailure declared = declaredIdempotent ? request.with(Fact.DECLARED_IDEMPOTENT) : request;
        return isBodySpent() ? declared.with(Fact.BODY_SPENT) : declared;
    }

    @Override
    public final @Nullable Targets<?> targets() {
        return routed == null ? null : routed.targets();
    }

    /** Returns the URL at an attempt's target, or null if the request is not for the targets. Throws if there is no target. */
    protected final @Nullable String urlFor(AttemptRecord attempt) {
        return routed == null ? null : routed.urlFor(attempt);
    }

    /** Keeps an attempt's outcome from counting for or against its target, which had no part in it. */
    public static void excuseTarget(AttemptRecord attempt) {
        Visit visit = attempt.visit();
        if (visit != null) {
            visit.ignore();
        }
    }

    /** Returns what blames an attempt's target if a successful response's body is cut or stalls, or null without a target. */
    public static @Nullable Consumer<Throwable> blameForBody(AttemptRecord attempt) {
        Visit visit = attempt.visit();
        if (visit == null) {
            return null;
        }
        return error -> {
            ErrorKind kind = ErrorKind.of(error);
            if (kind == ErrorKind.IO || kind == ErrorKind.TIMEOUT) {
                attempt.call.onBodyBroken(visit);
            }
        };
    }

    /** Gives the headers that the options add to an attempt. Each replaces any that the request has by that name. */
    protected final void addHeaders(AttemptRecord attempt, BiConsumer<String, String> headers) {
        String made = madeKey();
        if (made != null) {
            headers.accept(HttpFailure.IDEMPOTENCY_KEY, made);
        }
        if (options.attemptHeader != null) {
            headers.accept(options.attemptHeader, Integer.toString(attempt.number()));
        }
        if (options.propagates) {
            Propagation.write(attempt, headers);
        }
    }

    /** Tells the attempt's target and its pacer what a response's rate-limit headers say. One target does not speak for others. */
    protected static void reportQuota(AttemptRecord attempt, Function<String, List<String>> headers) {
        Visit chosen = attempt.visit();
        Visit visit = chosen != null && chosen.counts() ? chosen : null;
        Turn turn = visit == null || visit.set.isSingle() ? attempt.turn() : null;
        if (visit == null && turn == null) {
            return;
        }
        RateLimit requests = RateLimit.tightest(headers);
        long longestWait = attempt.call.maxRetryAfter();
        if (visit != null && requests != null && requests.namesWait()) {
            visit.pause(attempt.call.nanoTime(), Math.min(requests.nanosUntilReset(), longestWait));
        }
        if (turn != null) {
            turn.onQuota(attempt.call, requests, RateLimit.ofTokens(headers), longestWait);
        }
    }

    /** Keeps the pacer's slot and the key's policy for a response's body. Returns what releases them, or null without a pacer. */
    public final @Nullable Runnable holdForBody(AttemptRecord attempt) {
        Runnable slot = attempt.holdTurn();
        if (slot == null || lease == null) {
            return slot;
        }
        KeyedPolicies.Lease forBody = lease.another();
        return () -> {
            slot.run();
            forBody.release();
        };
    }

    @Override
    public final Object laneOr(String policyName) {
        return lease == null ? policyName : lease.identity();
    }

    @Override
    public final HttpFailure seenFromAbove() {
        HttpFailure request = isBodySpentForNewCall() ? asWritten().with(Fact.BODY_SPENT) : asWritten();
        return stop.is(InnerStop.Fact.GAVE_UP) || !mayRetry ? request.with(Fact.GIVEN_UP_ON) : request;
    }

    @Override
    public final boolean isRequest() {
        return true;
    }

    @Override
    public final boolean mayStream() {
        return false;
    }

    @Override
    public final void onStop(InnerStop stop) {
        this.stop = stop;
    }

    /** Returns what links an error, made of the response on which the call stopped, to that stop; or null if it has nothing to tell. */
    public final @Nullable Consumer<Throwable> linkToStop(AttemptRecord last) {
        InnerStop known = stop;
        return known.isEmpty() ? null : error -> last.call.onErrorMade(error, known);
    }

    /** Returns true if the call has stopped on a write that may have been done. */
    public final boolean stoppedOnWrite() {
        return stop.is(InnerStop.Fact.WRITE_FAILED);
    }

    @Override
    public final boolean mayRetry() {
        return mayRetry;
    }

    /** Not PUT or DELETE, because a loser that arrives late could undo a later write. */
    @Override
    public final boolean mayHedge() {
        boolean reads = switch (method) {
            case "GET", "HEAD", "OPTIONS", "QUERY" -> true;
            default -> declaredIdempotent;
        };
        return reads && !hasStreamedBody();
    }
}

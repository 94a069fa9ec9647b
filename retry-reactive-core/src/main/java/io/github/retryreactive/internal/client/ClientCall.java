package io.github.retryreactive.internal.client;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.http.HttpFailure.Fact;
import io.github.retryreactive.internal.http.RateLimit;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Deed;
import io.github.retryreactive.internal.loop.Permissions;
import io.github.retryreactive.internal.loop.Request;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rules for one request of an HTTP client. The WebClient filter and the Retrofit adapter extend this with what their
 * client says about the request's body and its errors.
 *
 * <p>The request looks different from above. An operator there would make the call anew, and so get a new key: to that
 * operator, a key that this library made is no key.
 */
public abstract class ClientCall implements Request {
    private final ClientOptions options;
    private final String method;
    private final @Nullable String ownKey;
    private final boolean declaredIdempotent;
    private final boolean mayRetry;
    private volatile boolean givenUp;

    /** Takes the request's method, and its {@code Idempotency-Key} as the user wrote it. */
    protected ClientCall(
            ClientOptions options,
            String method,
            @Nullable String ownKey,
            boolean declaredIdempotent,
            boolean mayRetry) {
        this.options = options;
        this.method = method;
        this.ownKey = ownKey;
        this.declaredIdempotent = declaredIdempotent;
        this.mayRetry = mayRetry;
    }

    /** Returns the key from {@link ClientOptions#newKeyFor}, which is the same for every attempt; or null. */
    protected abstract @Nullable String madeKey();

    /** Returns true if the body cannot be sent again. */
    protected abstract boolean isBodySpent();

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

    /** Tells the attempt's pacer, if it has one, what a response's rate-limit headers say. */
    protected static void reportQuota(AttemptRecord attempt, Function<String, List<String>> headers) {
        Permissions held = attempt.permissions;
        RateLimit limit = held != null && held.hasTurn() ? RateLimit.tightest(headers) : null;
        if (held != null && limit != null) {
            held.onQuota(limit.remaining(), limit.nanosUntilReset());
        }
    }

    @Override
    public final HttpFailure seenFromAbove() {
        return givenUp || !mayRetry ? asWritten().with(Fact.GIVEN_UP_ON) : asWritten();
    }

    @Override
    public final void onStop(Set<Deed> deeds) {
        givenUp = deeds.contains(Deed.GAVE_UP) || deeds.contains(Deed.RETRIED);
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

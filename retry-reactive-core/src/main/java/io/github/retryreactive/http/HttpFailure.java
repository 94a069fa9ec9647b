package io.github.retryreactive.http;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryHint;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A failed HTTP exchange, and HTTP's rules about it. Adapters describe their client's errors with this, and the policy
 * asks it the questions. An application needs it only to read the responses of a client that has no adapter. Immutable.
 */
public final class HttpFailure {
    /** The request header that lets a server recognise a repeated request. */
    public static final String IDEMPOTENCY_KEY = "Idempotency-Key";

    private static final int BODY_LIMIT = 64 * 1024;

    /** A quote inside a JSON string is escaped, so this cannot match the text of a message. */
    private static final Pattern QUOTA_SPENT = Pattern.compile("\"code\"\\s*+:\\s*+\"insufficient_quota\"");

    /** What an adapter may know that the request and the response do not show. */
    public enum Fact {
        /** The request provably never left this process. */
        NEVER_SENT,
        /** The client followed an earlier response by itself, so this failure is not that of the first request. */
        ANSWERED_BEFORE,
        /** The caller declared this request safe to repeat, whatever its method and the policy's idempotency. */
        DECLARED_IDEMPOTENT,
        /** The request's body cannot be sent again. */
        BODY_SPENT,
        /** The connection failed, whatever the error's class says. */
        CONNECTION_FAILED,
        /** The response arrived but could not be decoded, whatever the error's class says. */
        UNDECODABLE,
        /** A lower layer has retried this failure as far as it would. */
        GIVEN_UP_ON,
        /** The failure arose in this client, as a full pool queue or a cache's own 504 does. The service had no part in it. */
        LOCAL,
        /** The client may have followed a redirect, and cannot tell. {@link Idempotency#NEVER} then repeats nothing. */
        MAYBE_REDIRECTED
    }

    private final @Nullable String method;
    private final boolean hasKey;
    private final int status;
    private final ResponseHeaders headers;
    private final Set<Fact> facts;
    private final boolean quotaSpent;

    private HttpFailure(
            @Nullable String method,
            boolean hasKey,
            int status,
            ResponseHeaders headers,
            Set<Fact> facts,
            boolean quotaSpent) {
        this.method = method;
        this.hasKey = hasKey;
        this.status = status;
        this.headers = headers;
        this.facts = facts;
        this.quotaSpent = quotaSpent;
    }

    /**
     * Describes a request that got no response.
     *
     * @param method null if the error does not name its request
     * @param idempotencyKey the value of the request's {@value #IDEMPOTENCY_KEY} header, if any
     */
    public static HttpFailure ofRequest(@Nullable String method, @Nullable String idempotencyKey) {
        boolean hasKey = idempotencyKey != null && !idempotencyKey.trim().isEmpty();
        return new HttpFailure(
                method,
                hasKey,
                0,
                new ResponseHeaders(name -> Collections.emptyList()),
                EnumSet.noneOf(Fact.class),
                false);
    }

    /**
     * Adds the response.
     *
     * @param headers gives all values of a header, whatever the letter case of its name; none if it is absent
     */
    public HttpFailure withResponse(int status, Function<String, List<String>> headers) {
        return new HttpFailure(method, hasKey, status, new ResponseHeaders(headers), facts, quotaSpent);
    }

    /** Adds the start of the response's body, which tells a spent quota from a rate limit. Only 64 KiB are read. */
    public HttpFailure withBody(byte[] start) {
        String text = new String(start, 0, Math.min(start.length, BODY_LIMIT), StandardCharsets.ISO_8859_1);
        return new HttpFailure(
                method,
                hasKey,
                status,
                headers,
                facts,
                QUOTA_SPENT.matcher(text).find());
    }

    /** Adds a fact. */
    public HttpFailure with(Fact fact) {
        Set<Fact> more = EnumSet.of(fact);
        more.addAll(facts);
        return new HttpFailure(method, hasKey, status, headers, more, quotaSpent);
    }

    /** Returns true if this fact was added. */
    public boolean has(Fact fact) {
        return facts.contains(fact);
    }

    /** Returns the response's status, or 0 if there was no response. */
    public int status() {
        return status;
    }

    /**
     * Returns true if the failure is transient. An error status decides alone, whatever became of its body.
     *
     * @param causeIsTransient whether the error's cause chain is that of a broken connection or a timeout
     * @param answersRetry whether the attempt was a retry, to which a 409 means "the first is still running"
     */
    public boolean isTransient(boolean causeIsTransient, boolean answersRetry) {
        if (status < 400) {
            return !has(Fact.UNDECODABLE) && (causeIsTransient || has(Fact.CONNECTION_FAILED));
        }
        if (has(Fact.LOCAL) || (status == 429 && quotaSpent)) {
            return false;
        }
        return switch (status) {
            case 408, 421, 425, 502, 503, 504, 520, 521, 522, 523, 524, 529 -> true;
            case 409 -> (answersRetry && hasKey) || serverInvitesRetry();
            // A service that was sent our timeout may report its end a moment before our own timer does.
            default -> isRateLimit() || serverInvitesRetry() || ranOutOfTime();
        };
    }

    /** Returns true for a 429 that is not about a spent quota, and for a 403 whose headers show a rate limit. */
    public boolean isRateLimit() {
        return !has(Fact.LOCAL) && (status == 429 ? !quotaSpent : status == 403 && headers.showsRateLimit());
    }

    /** Returns true if the status shows an unhealthy or overloaded service: 408, a rate limit, or 5xx but 501 and 505. */
    public boolean isServiceFault() {
        boolean serverError = status / 100 == 5 && status != 501 && status != 505;
        return !has(Fact.LOCAL) && (serverError || status == 408 || isRateLimit());
    }

    /** Returns true if the request was never sent, or the server turned it away without working on it. */
    public boolean hadNoEffect() {
        boolean turnedAway = status == 408 || status == 421 || status == 425 || status == 429 || isRateLimit();
        return (turnedAway || has(Fact.NEVER_SENT)) && !has(Fact.ANSWERED_BEFORE);
    }

    /** Returns true if repeating the request cannot do its work twice. In doubt, the request had an effect. */
    public boolean isSafeToRepeat(Idempotency idempotency) {
        boolean inDoubt = idempotency == Idempotency.NEVER && has(Fact.MAYBE_REDIRECTED);
        if ((hadNoEffect() && !inDoubt) || has(Fact.DECLARED_IDEMPOTENT)) {
            return true;
        }
        return switch (idempotency) {
            case ALWAYS -> true;
            case NEVER -> false;
            case BY_METHOD ->
                method == null
                        || isIdempotent(method)
                        || hasKey
                        || (serverInvitesRetry() && !has(Fact.ANSWERED_BEFORE));
        };
    }

    private static boolean isIdempotent(String method) {
        return switch (method) {
            case "GET", "HEAD", "OPTIONS", "TRACE", "QUERY", "PUT", "DELETE" -> true;
            default -> false;
        };
    }

    private boolean serverInvitesRetry() {
        return status >= 400 && headers.invitesRetry();
    }

    /** Returns true if the server says that it failed because the request's deadline left it too little time. */
    public boolean ranOutOfTime() {
        return status >= 500 && headers.showsNoTimeLeft();
    }

    /** Returns whether the request's body can be sent again, byte for byte. */
    public boolean isReplayable() {
        return !has(Fact.BODY_SPENT);
    }

    /** Returns whether a lower layer has retried this failure as far as it would. */
    public boolean wasGivenUpOn() {
        return has(Fact.GIVEN_UP_ON);
    }

    /** Returns what the response's headers say about retrying. */
    public Optional<RetryHint> hint() {
        return headers.hint();
    }
}

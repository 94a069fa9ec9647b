package io.github.retryreactive.http;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryHint;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A failed HTTP exchange, and HTTP's rules about it. Adapters describe their client's errors with this, and the policy
 * asks it the questions. An application needs it only to read the responses of a client that has no adapter. Immutable.
 */
public final class HttpFailure {
    /** The request header that lets a server recognise a repeated request. */
    public static final String IDEMPOTENCY_KEY = "Idempotency-Key";

    /** What GitHub asks for after a secondary rate limit, if no header names a time. */
    private static final RetryHint ONE_MINUTE = RetryHint.after(Duration.ofMinutes(1));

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
    private final RefusalReason reason;

    private HttpFailure(
            @Nullable String method,
            boolean hasKey,
            int status,
            ResponseHeaders headers,
            Set<Fact> facts,
            RefusalReason reason) {
        this.method = method;
        this.hasKey = hasKey;
        this.status = status;
        this.headers = headers;
        this.facts = facts;
        this.reason = reason;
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
                RefusalReason.NONE);
    }

    /**
     * Adds the response.
     *
     * @param headers gives all values of a header, whatever the letter case of its name; none if it is absent
     */
    public HttpFailure withResponse(int status, Function<String, List<String>> headers) {
        return new HttpFailure(method, hasKey, status, new ResponseHeaders(headers), facts, reason);
    }

    /** Adds the start of the response's body, which can show a spent quota or a rate limit. Only 64 KiB are read. */
    public HttpFailure withBody(byte[] start) {
        return new HttpFailure(method, hasKey, status, headers, facts, RefusalReason.in(start));
    }

    /** Adds a fact. */
    public HttpFailure with(Fact fact) {
        Set<Fact> more = EnumSet.of(fact);
        more.addAll(facts);
        return new HttpFailure(method, hasKey, status, headers, more, reason);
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
     * <p>The transient statuses are 408, 421, 425, 502, 503, 504, 520 to 524, 529, and {@linkplain #isRateLimit() a rate
     * limit}. So is any error status with {@code x-should-retry: true} or {@code Stripe-Should-Retry: true}, and a 5xx that
     * {@linkplain #ranOutOfTime() ran out of time}. A 429 whose JSON body has the {@code code} or {@code type} {@code
     * insufficient_quota} is a billing problem, and is never transient.
     *
     * @param causeIsTransient whether the error's cause chain is that of a broken connection or a timeout
     * @param answersRetry whether the attempt was a retry, to which a 409 means "the first is still running"
     */
    public boolean isTransient(boolean causeIsTransient, boolean answersRetry) {
        if (status < 400) {
            return !has(Fact.UNDECODABLE) && (causeIsTransient || has(Fact.CONNECTION_FAILED));
        }
        if (has(Fact.LOCAL) || (status == 429 && reason == RefusalReason.QUOTA_SPENT)) {
            return false;
        }
        return switch (status) {
            case 408, 421, 425, 502, 503, 504, 520, 521, 522, 523, 524, 529 -> true;
            case 409 -> (answersRetry && hasKey) || serverInvitesRetry();
            // A service that was sent our timeout may report its end a moment before our own timer does.
            default -> isRateLimit() || serverInvitesRetry() || ranOutOfTime();
        };
    }

    /**
     * Returns true for a 429 that is not about a spent quota, and for a 403 that shows a rate limit. A 403 shows one if it
     * has {@code Retry-After}, if nothing remains of a limit, or if its JSON {@code message} speaks of a "secondary rate
     * limit", as GitHub's does.
     */
    public boolean isRateLimit() {
        boolean limited = status == 429
                ? reason != RefusalReason.QUOTA_SPENT
                : status == 403 && (reason == RefusalReason.SECONDARY_LIMIT || headers.showsRateLimit());
        return limited && !has(Fact.LOCAL);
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

    /**
     * Returns what the response says about retrying. The first of these that is present applies:
     *
     * <ol>
     *   <li>{@code x-should-retry: false}, {@code Stripe-Should-Retry: false}, {@code Qos-Retry-Hint: do-not-retry} and
     *       {@code finagle-http-nonretryable-nack} forbid a retry.
     *   <li>{@code retry-after-ms}, {@code x-ms-retry-after-ms} and {@code x-amz-retry-after} give a wait in milliseconds.
     *   <li>{@code Retry-After} gives a wait in any form that {@link RetryAfter#parse} reads.
     *   <li>A rate limit of which nothing remains gives the time until it allows another request.
     *   <li>GitHub's secondary rate limit gives a minute.
     * </ol>
     *
     * <p>If a header is repeated, the longest wait applies. A malformed wait is ignored. {@linkplain GrpcPushback gRPC's
     * pushback} is read as a header too, if it is a number. Times are measured against the response's {@code Date} header, so
     * a wrong clock does no harm.
     *
     * <p>These headers say what remains of a rate limit, and when it resets:
     *
     * <ul>
     *   <li>The IETF draft has {@code RateLimit: "name";r=50;t=30}. Its 7th version has {@code RateLimit: limit=100,
     *       remaining=50, reset=30}, and its oldest form has {@code RateLimit-Remaining} and {@code RateLimit-Reset}.
     *   <li>GitHub, Reddit, Atlassian and Discord send {@code X-RateLimit-Remaining}, with {@code X-RateLimit-Reset-After}
     *       or else {@code X-RateLimit-Reset}.
     *   <li>OpenAI sends {@code x-ratelimit-remaining-requests} and {@code x-ratelimit-reset-requests}, and the same for
     *       {@code tokens}.
     *   <li>Anthropic sends {@code anthropic-ratelimit-requests-remaining} and {@code anthropic-ratelimit-requests-reset},
     *       and the same for {@code tokens}, {@code input-tokens} and {@code output-tokens}.
     * </ul>
     *
     * <p>A reset may be seconds from now, a Unix time in seconds or milliseconds, a duration such as {@code 6m0s}, or a date.
     * One that is malformed or more than 32 days away is ignored. So are all rate-limit headers on a response with an {@code
     * Age} above zero, because it comes from a cache.
     *
     * <p>OpenAI's and Anthropic's limits refill steadily, and their reset is the time when the limit is full again. The wait
     * for one request is therefore the reset divided by {@code x-ratelimit-limit-requests} or {@code
     * anthropic-ratelimit-requests-limit}. Without that header, or when only the tokens are spent, the limit gives no wait.
     */
    public Optional<RetryHint> hint() {
        Optional<RetryHint> hint = headers.hint();
        return !hint.isPresent() && reason == RefusalReason.SECONDARY_LIMIT && isRateLimit()
                ? Optional.of(ONE_MINUTE)
                : hint;
    }
}

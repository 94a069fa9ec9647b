package io.github.retryreactive.http;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryHint;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A failed HTTP exchange, and HTTP's rules about it. Adapters describe their client's errors with this, and the policy
 * asks it the questions. Applications do not need it. Immutable.
 */
public final class HttpFailure {
    /** The request header that lets a server recognise a repeated request. */
    public static final String IDEMPOTENCY_KEY = "Idempotency-Key";

    /** What an adapter may know that the request and the response do not show. */
    public enum Fact {
        /** The request provably never left this process. */
        NEVER_SENT,
        /** The client followed an earlier response by itself, so a 408 or 429 is not the answer to the first request. */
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
        GIVEN_UP_ON
    }

    private final @Nullable String method;
    private final boolean hasKey;
    private final int status;
    private final ResponseHeaders headers;
    private final Set<Fact> facts;

    private HttpFailure(@Nullable String method, boolean hasKey, int status, ResponseHeaders headers, Set<Fact> facts) {
        this.method = method;
        this.hasKey = hasKey;
        this.status = status;
        this.headers = headers;
        this.facts = facts;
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
                method, hasKey, 0, new ResponseHeaders(name -> Collections.emptyList()), EnumSet.noneOf(Fact.class));
    }

    /**
     * Adds the response.
     *
     * @param headers gives all values of a header, whatever the letter case of its name; none if it is absent
     */
    public HttpFailure withResponse(int status, Function<String, List<String>> headers) {
        return new HttpFailure(method, hasKey, status, new ResponseHeaders(headers), facts);
    }

    /** Adds a fact. */
    public HttpFailure with(Fact fact) {
        Set<Fact> more = EnumSet.of(fact);
        more.addAll(facts);
        return new HttpFailure(method, hasKey, status, headers, more);
    }

    /** Returns the response's status, or 0 if there was no response. */
    public int status() {
        return status;
    }

    /**
     * Returns whether the failure may pass. An error status decides alone, whatever became of its body.
     *
     * @param causeIsTransient whether the error's cause chain is that of a broken connection or a timeout
     * @param answersRetry whether the attempt was a retry, to which a 409 means "the first is still running"
     */
    public boolean isTransient(boolean causeIsTransient, boolean answersRetry) {
        if (status < 400) {
            return !facts.contains(Fact.UNDECODABLE) && (causeIsTransient || facts.contains(Fact.CONNECTION_FAILED));
        }
        return switch (status) {
            case 408, 429, 502, 503, 504 -> true;
            case 409 -> (answersRetry && hasKey) || serverInvitesRetry();
            default -> serverInvitesRetry();
        };
    }

    /** Returns whether repeating the request cannot do its work twice. In doubt, the request had an effect. */
    public boolean isSafeToRepeat(Idempotency idempotency) {
        boolean turnedAway = (status == 408 || status == 429) && !facts.contains(Fact.ANSWERED_BEFORE);
        if (turnedAway || facts.contains(Fact.NEVER_SENT) || facts.contains(Fact.DECLARED_IDEMPOTENT)) {
            return true;
        }
        return switch (idempotency) {
            case ALWAYS -> true;
            case NEVER -> false;
            case BY_METHOD -> method == null || isIdempotent(method) || hasKey || serverInvitesRetry();
        };
    }

    private static boolean isIdempotent(String method) {
        return switch (method) {
            case "GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE" -> true;
            default -> false;
        };
    }

    private boolean serverInvitesRetry() {
        return status >= 400 && headers.saysShouldRetry("true");
    }

    /** Returns whether the request's body can be sent again, byte for byte. */
    public boolean isReplayable() {
        return !facts.contains(Fact.BODY_SPENT);
    }

    /** Returns whether a lower layer has retried this failure as far as it would. */
    public boolean wasGivenUpOn() {
        return facts.contains(Fact.GIVEN_UP_ON);
    }

    /** Returns what the response's headers say about retrying. */
    public Optional<RetryHint> hint() {
        return headers.hint();
    }
}

package io.github.retryreactive.internal.loop;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.http.HttpFailure;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Something that a layer did inside an outer layer's attempt, and that bears on whether to repeat that attempt. */
public enum Deed {
    /** It began a write that is not safe to repeat, and that may have been done. */
    WRITE,
    /** Such a write failed, and nothing proves that it had no effect. */
    FAILED_WRITE,
    /** It sent a request, which under {@code Idempotency.NEVER} counts as a write. */
    REQUEST,
    /** It sent a request that the user declared safe to repeat. */
    DECLARED_SAFE,
    /** It used up a request body that cannot be sent again. */
    BODY_SPENT,
    /** It began to retry, and has not succeeded since. */
    RETRIED,
    /** It stopped on a failure that it was not allowed to retry. */
    GAVE_UP,
    /** A server told it not to retry. */
    TOLD_NOT_TO_RETRY,
    /** It failed because the caller's deadline left it too little time, which says nothing about any service. */
    OUT_OF_TIME;

    /** The deeds that make it harmful, and not just wasteful, to repeat an attempt. */
    static final Set<Deed> UNREPEATABLE = Collections.unmodifiableSet(EnumSet.of(WRITE, FAILED_WRITE, BODY_SPENT));

    /** Returns an empty set that can be changed. */
    public static Set<Deed> none() {
        return EnumSet.noneOf(Deed.class);
    }

    /**
     * Returns what an attempt amounts to while it runs, and once it has succeeded.
     *
     * @param request what an HTTP client is sending; null for an operator, which cannot tell
     */
    public static Set<Deed> ofAttempt(@Nullable HttpFailure request, Idempotency idempotency) {
        Set<Deed> deeds = none();
        if (request != null && request.isSafeToRepeat(Idempotency.NEVER)) {
            deeds.add(DECLARED_SAFE);
        } else if (idempotency == Idempotency.NEVER
                || (request != null && !request.isSafeToRepeat(Idempotency.BY_METHOD))) {
            deeds.add(WRITE);
        } else if (request != null) {
            deeds.add(REQUEST);
        }
        if (request != null && !request.isReplayable()) {
            deeds.add(BODY_SPENT);
        }
        if (request != null && request.wasGivenUpOn()) {
            deeds.add(GAVE_UP);
        }
        return deeds;
    }

    /** Changes an attempt's deeds to what they amount to once it has failed. */
    public static void markFailed(Set<Deed> deeds, boolean hadNoEffect) {
        deeds.remove(REQUEST);
        if (deeds.remove(WRITE) && !hadNoEffect) {
            deeds.add(FAILED_WRITE);
        }
    }

    /** Returns true if an inner layer has met a failure, perhaps with a hint, or has a body that can be read only once. */
    public static boolean forbidHedge(Set<Deed> inside) {
        return inside.contains(RETRIED)
                || inside.contains(GAVE_UP)
                || inside.contains(TOLD_NOT_TO_RETRY)
                || inside.contains(BODY_SPENT);
    }
}

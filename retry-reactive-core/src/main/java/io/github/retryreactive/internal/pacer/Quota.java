package io.github.retryreactive.internal.pacer;

/**
 * What the server's rate-limit headers allow. The server may not have counted the attempts that it has yet to answer,
 * so they are taken off what it reports. Once the quota has been renewed, one attempt goes ahead to learn its new size.
 * Not thread-safe.
 */
final class Quota {
    /** How long an attempt that is never answered can hold back the others. */
    private static final long LONGEST_SILENCE = 10_000_000_000L;

    private boolean known;
    private long remaining;
    private long renewedAt;
    private long starts;
    private long startsAtReport;
    private long lastStartAt;

    boolean isKnown() {
        return known;
    }

    boolean isUsedUp(long now) {
        return known && remaining <= 0 && now < renewedAt;
    }

    long dueAt(long unanswered) {
        if (!known || remaining > unanswered) {
            return 0;
        }
        return unanswered == 0 ? renewedAt : Math.max(renewedAt, lastStartAt + LONGEST_SILENCE);
    }

    void onStart(long now, long number) {
        starts = number;
        lastStartAt = now;
    }

    /** Takes in the headers of the attempt that has this number among all starts. */
    void onReport(long now, long number, long reported, long resetsIn) {
        // Answers overtake each other. A higher figure is news only if its attempt started after the last report came.
        if (!known || number > startsAtReport || reported < remaining) {
            known = true;
            remaining = reported;
            renewedAt = now + Math.max(0, Math.min(resetsIn, Failure.LONGEST_PAUSE));
            startsAtReport = starts;
        }
    }

    /** Takes in an attempt that ended without such headers, and which the server may have counted. */
    void onNoReport(long now, long number) {
        remaining = Math.max(0, remaining - 1);
        if (now >= renewedAt && number > startsAtReport) {
            known = false;
        }
    }
}

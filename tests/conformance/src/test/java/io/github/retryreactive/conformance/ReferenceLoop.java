package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Plan.NEVER;

import io.github.retryreactive.AfterItem;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;

/** What a {@link Plan} must lead to, worked out by a plain loop over a number for a clock. It uses none of the library. */
final class ReferenceLoop {
    final List<Long> attempts = new ArrayList<>();
    final List<String> events = new ArrayList<>();
    final List<String> signals = new ArrayList<>();
    final List<Long> losersCancelled = new ArrayList<>();

    /** Whether a timer and a signal fell on the same instant, where either order is right. */
    boolean ambiguous;

    private final Plan plan;
    private final DoubleSupplier jitter;
    private long now;
    private long startedAt;
    private int attempt = 1;
    private int retries;
    private int delivered;
    private int halfRetries;
    private String lastFailure;
    private boolean over;

    ReferenceLoop(Plan plan) {
        this.plan = plan;
        this.jitter = plan.jitter();
        this.halfRetries = 2 * plan.burst();
        while (!over) {
            makeAttempt();
        }
    }

    private void makeAttempt() {
        Started deciding = hedged(start());
        Deque<String> words = deciding.words;
        long began = deciding.began;
        long timeoutAt = deciding.timeoutAt;
        now = began;
        boolean hadItem = false;
        while (!over) {
            String word = words.isEmpty() ? "+" + NEVER : words.remove();
            if (word.equals(".")) {
                end("SUCCESS#" + attempt, ".");
            } else if (word.startsWith("!")) {
                if (now - began >= plan.resetAfter() || (hadItem && plan.afterItem() == AfterItem.RESET)) {
                    countAfresh();
                }
                fail(word.substring(1), hadItem);
                return;
            } else {
                boolean item = !word.startsWith("+");
                long due = item ? Math.max(now, timeOfDemandFor(delivered + 1)) : now + Long.parseLong(word);
                if (!waitUntil(due, hadItem ? NEVER : timeoutAt)) {
                    timeOut();
                    return;
                }
                if (item) {
                    signals.add(now + " " + word);
                    delivered++;
                    hadItem = true;
                }
            }
        }
    }

    /**
     * An attempt as it would run alone.
     *
     * @param firstAt when it first signals or times out
     * @param failure what it then fails with, if that is worth a retry
     */
    private record Started(
            Deque<String> words, long began, long wantedAt, long timeoutAt, long firstAt, String failure) {}

    private Started start() {
        Deque<String> words = Script.wordsOf(plan.source(), attempts.size());
        attempts.add(now);
        long wantedAt = Math.max(now, timeOfDemandFor(delivered + 1));
        long timeoutAt = Math.min(wantedAt + plan.attemptTimeout(), Math.max(wantedAt, totalTimeoutAt()));
        long signalAt = now
                + words.stream()
                        .limit(1)
                        .filter(word -> word.startsWith("+"))
                        .mapToLong(Long::parseLong)
                        .sum();
        String signal =
                words.stream().filter(word -> !word.startsWith("+")).findFirst().orElse("");
        signalAt = signal.isEmpty() ? NEVER : signalAt;
        if (timeoutAt < signalAt) {
            String failure = timeoutAt < totalTimeoutAt() ? "TimeoutException" : null;
            return new Started(words, now, wantedAt, timeoutAt, timeoutAt, failure);
        }
        return new Started(
                words, now, wantedAt, timeoutAt, signalAt, signal.startsWith("!io") ? signal.substring(1) : null);
    }

    /** Sends a hedge if one is due, and returns the attempt that decides the call. */
    private Started hedged(Started first) {
        long due = first.wantedAt + plan.hedgeAfter();
        ambiguous |= due < NEVER && (due == first.firstAt || due == plan.cancelAt());
        if (due >= Math.min(first.firstAt, plan.cancelAt())) {
            return first;
        }
        now = due;
        if (attempt == plan.maxAttempts() || now >= retryLimit() || (plan.burst() > 0 && halfRetries < 2)) {
            return first;
        }
        halfRetries -= 2;
        events.add(now + " HEDGE#" + ++attempt);
        Started hedge = start();
        ambiguous |= first.firstAt == hedge.firstAt && first.firstAt < Math.min(NEVER, totalTimeoutAt());
        boolean hedgeIsEarlier = hedge.firstAt < first.firstAt;
        Started earlier = hedgeIsEarlier ? hedge : first;
        if (earlier.failure == null) {
            losersCancelled.add(Math.min(earlier.firstAt, plan.cancelAt()));
            return earlier;
        }
        lastFailure = earlier.failure;
        return hedgeIsEarlier ? first : hedge;
    }

    private void countAfresh() {
        attempt = 1;
        retries = 0;
        startedAt = now;
        halfRetries = Math.min(2 * plan.burst(), halfRetries + 1);
    }

    private void timeOut() {
        if (over) {
            return;
        }
        if (now < totalTimeoutAt()) {
            fail("TimeoutException", false);
        } else {
            stop("TimeoutException" + (lastFailure == null ? "" : "<" + lastFailure), "TIME_EXHAUSTED");
        }
    }

    private void fail(String failure, boolean hadItem) {
        lastFailure = failure;
        if (failure.equals("bug")) {
            stop(failure, "NOT_RETRYABLE");
        } else if (hadItem && plan.afterItem() == AfterItem.STOP) {
            stop(failure, "ITEM_DELIVERED");
        } else if (attempt == plan.maxAttempts()) {
            stop(failure, "ATTEMPTS_EXHAUSTED");
        } else {
            long wait = (long) (plan.ceiling(retries++) * jitter.getAsDouble());
            if (now + wait >= retryLimit()) {
                stop(failure, "TIME_EXHAUSTED");
            } else if (plan.burst() > 0 && halfRetries < 2) {
                stop(failure, "BUDGET_EXHAUSTED");
            } else {
                halfRetries -= 2;
                events.add(now + " RETRY#" + attempt + " " + failure + " " + wait);
                pause(wait);
            }
        }
    }

    private void pause(long wait) {
        if (!waitUntil(now + wait + plan.beforeRetry(), totalTimeoutAt())) {
            timeOut();
        } else if (now >= retryLimit()) {
            stop(lastFailure, "TIME_EXHAUSTED");
        } else {
            attempt++;
        }
    }

    /** Moves the clock, and returns false if the timeout or the cancellation came first. */
    private boolean waitUntil(long due, long timeoutAt) {
        long first = Math.min(due, timeoutAt);
        ambiguous |= first == plan.cancelAt() || (due == timeoutAt && due < NEVER);
        now = Math.min(first, plan.cancelAt());
        if (now == plan.cancelAt()) {
            events.add(now + " CANCEL#" + attempt);
            over = true;
        }
        return !over && due < timeoutAt;
    }

    private long totalTimeoutAt() {
        return Math.max(startedAt, timeOfDemandFor(1)) + plan.totalTimeout();
    }

    /** Until there is demand, the total timeout cancels nothing but still limits retries. */
    private long retryLimit() {
        long total = timeOfDemandFor(1) <= now ? totalTimeoutAt() : startedAt + plan.totalTimeout();
        return Math.min(total, startedAt + plan.maxElapsed());
    }

    private long timeOfDemandFor(int items) {
        long missing = items;
        for (Map.Entry<Long, Long> request : plan.requests().entrySet()) {
            missing -= request.getValue();
            if (missing <= 0) {
                return request.getKey();
            }
        }
        return NEVER;
    }

    private void stop(String failure, String reason) {
        boolean wrapped = plan.wrap() && !reason.equals("NOT_RETRYABLE");
        end(
                "STOP#" + attempt + " " + failure + " " + reason,
                "!" + (wrapped ? reason + "(" + attempt + ")<" : "") + failure);
    }

    private void end(String event, String signal) {
        events.add(now + " " + event);
        signals.add(now + " " + signal);
        over = true;
    }
}

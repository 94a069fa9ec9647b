package io.github.retryreactive.internal.pacer;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The waiting calls of one policy. First attempts, retries and the inner calls of running attempts wait in three queues
 * that take turns, so none starves another. Not thread-safe.
 */
final class Lane implements RoundRobin.Member {
    final Object policy;

    private final Share share;
    private final Chain firstAttempts = new Chain();
    private final Chain retries = new Chain();
    private final Chain innerCalls = new Chain();
    private boolean retryIsNext;
    private boolean innerCallIsNext;
    private long pausesBeforeLastTurn;

    /** How many times its calls have been passed since one of them started. */
    int passes;

    Lane(Share share, Object policy) {
        this.share = share;
        this.policy = policy;
    }

    Chain queueFor(Turn turn) {
        return turn.borrowsSlot ? innerCalls : turn.isRetry() ? retries : firstAttempts;
    }

    @Override
    public boolean offers(RoundRobin.Kind kind) {
        return switch (kind) {
            case ANY -> innerCalls.size() + firstAttempts.size() + retries.size() > 0;
            case PROBE -> innerCalls.size() + firstAttempts.size() > 0;
            case BORROWER -> innerCalls.size() > 0;
        };
    }

    @Override
    public @Nullable Turn next() {
        if (innerCalls.size() > 0
                && (innerCallIsNext || share.hasNoFreeSlot() || firstAttempts.size() + retries.size() == 0)) {
            return innerCalls.first();
        }
        Congestion congestion = share.line.congestion;
        // A probe will probably fail, so it falls to a call that has all its attempts left.
        boolean retry = firstAttempts.size() == 0 || (retries.size() > 0 && retryLeads() && !congestion.isProbing());
        Chain queue = retry ? retries : firstAttempts;
        return congestion.isPacing() ? queue.nextUnderOverload(share.line.now()) : queue.first();
    }

    /** Only the first attempt after a pause may get through, so first attempts and retries take turns at that too. */
    private boolean retryLeads() {
        long pauses = share.line.congestion.pauses;
        return pauses == pausesBeforeLastTurn ? retryIsNext : pauses % 2 == 1;
    }

    void onTurn(Turn turn) {
        passes = 0;
        innerCallIsNext = turn.queue != innerCalls;
        retryIsNext = innerCallIsNext ? !turn.isRetry() : retryLeads();
        pausesBeforeLastTurn = share.line.congestion.pauses;
    }

    @Override
    public boolean visit(Predicate<Turn> visitor) {
        return innerCalls.visit(visitor) && firstAttempts.visit(visitor) && retries.visit(visitor);
    }
}

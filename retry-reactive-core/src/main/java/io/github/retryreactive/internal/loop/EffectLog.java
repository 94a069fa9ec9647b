package io.github.retryreactive.internal.loop;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Collects the effects of the attempts directly inside one attempt. It keeps only a sum of those that have ended, so a
 * stream that runs for days needs no more memory than a short call. Thread-safe.
 */
final class EffectLog {
    private final Set<AttemptRecord> running = new HashSet<>(2);
    private Effects ended = Effects.NONE;

    /** Not yet part of the sum, so that a write which is withdrawn does not make another one of several. */
    private Effects lastEnded = Effects.NONE;

    /** The effects of transactions that may still turn out to have been rolled back. Made on demand. */
    private @Nullable Map<TransactionRecord, Effects> pending;

    /** Effects that nobody reports, so that they are looked up each time. */
    private volatile @Nullable Supplier<Effects> watched;

    void watch(Supplier<Effects> effects) {
        watched = effects;
    }

    synchronized void begin(AttemptRecord inner) {
        running.add(inner);
    }

    synchronized void end(AttemptRecord inner, Effects effects) {
        running.remove(inner);
        sumUp();
        lastEnded = effects;
    }

    private void sumUp() {
        ended = ended.beside(lastEnded);
        lastEnded = Effects.NONE;
    }

    /** Adds effects that may have been counted already. */
    synchronized void add(Effects effects) {
        sumUp();
        ended = ended.union(effects);
    }

    synchronized void addPending(TransactionRecord transaction, Effects effects) {
        if (pending == null) {
            pending = new HashMap<>(2);
        }
        pending.put(transaction, effects);
    }

    /** Keeps a transaction's pending effects for good, or withdraws them. */
    synchronized void settle(TransactionRecord transaction, boolean lasts) {
        Effects effects = pending == null ? null : pending.remove(transaction);
        if (effects != null && lasts) {
            sumUp();
            ended = ended.beside(effects);
        }
    }

    /** A write counts from the moment that it begins. */
    Effects read() {
        Effects all;
        List<AttemptRecord> unfinished;
        synchronized (this) {
            all = ended.beside(lastEnded);
            if (pending != null) {
                for (Effects effects : pending.values()) {
                    all = all.beside(effects);
                }
            }
            unfinished = new ArrayList<>(running);
        }
        for (AttemptRecord inner : unfinished) {
            all = all.beside(inner.seenFromOutside(inner.effects()));
        }
        Supplier<Effects> current = watched;
        return current == null ? all : all.union(current.get());
    }
}

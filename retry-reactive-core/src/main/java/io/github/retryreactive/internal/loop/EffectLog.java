package io.github.retryreactive.internal.loop;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Collects the effects of the attempts directly inside one attempt. It keeps only a sum of those that have ended, so a
 * stream that runs for days needs no more memory than a short call. Thread-safe.
 */
final class EffectLog {
    private final Set<AttemptRecord> running = new HashSet<>(2);
    private Effects ended = Effects.NONE;

    synchronized void begin(AttemptRecord inner) {
        running.add(inner);
    }

    synchronized void end(AttemptRecord inner, Effects effects) {
        running.remove(inner);
        ended = ended.beside(effects);
    }

    /** Adds effects that may have been counted already. */
    synchronized void add(Effects effects) {
        ended = ended.union(effects);
    }

    /** A write counts from the moment that it begins. */
    Effects read() {
        Effects all;
        List<AttemptRecord> unfinished;
        synchronized (this) {
            all = ended;
            unfinished = new ArrayList<>(running);
        }
        for (AttemptRecord inner : unfinished) {
            all = all.beside(inner.seenFromOutside(inner.effects()));
        }
        return all;
    }
}

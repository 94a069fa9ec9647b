package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryRule;
import io.github.retryreactive.internal.Require;
import io.github.retryreactive.spi.FailureReader;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a user gave to {@code refreshOn}. It decides which run of the refresh a failed attempt takes. Thread-safe. */
public final class Refresh {
    /** By the user's publisher, because an operator may be made for each call, and two clients may use one token. */
    private static final Map<Object, WeakReference<AtomicReference<@Nullable RefreshRun>>> LATEST_RUNS =
            new WeakHashMap<>();

    /** The user's rule, with what {@code refreshOn} says of its failures. */
    public final RetryRule rule;

    /** Reads the refresh's own errors. */
    public final FailureReader reader;

    final Consumer<RefreshRun> subscribe;
    private final AtomicReference<@Nullable RefreshRun> latest;

    /** Takes the user's publisher, and how to subscribe to it and report its end to a run. */
    public Refresh(RetryRule rule, Object publisher, FailureReader reader, Consumer<RefreshRun> subscribe) {
        this.rule = Require.nonNull(rule, "rule").hadNoEffect().notServiceFault();
        this.reader = reader;
        this.subscribe = subscribe;
        this.latest = latestRunOf(Require.nonNull(publisher, "refresh"));
    }

    private static synchronized AtomicReference<@Nullable RefreshRun> latestRunOf(Object publisher) {
        WeakReference<AtomicReference<@Nullable RefreshRun>> known = LATEST_RUNS.get(publisher);
        AtomicReference<@Nullable RefreshRun> shared = known == null ? null : known.get();
        if (shared == null) {
            shared = new AtomicReference<>();
            LATEST_RUNS.put(publisher, new WeakReference<>(shared));
        }
        return shared;
    }

    /** Returns true if the attempt belongs to a call that this refresh made. */
    public boolean isBehind(AttemptRecord attempt) {
        return attempt.nearest(RefreshRun.class, run -> isSameAs(run.refresh)) != null;
    }

    boolean isSameAs(@Nullable Refresh other) {
        return other != null && other.latest == latest;
    }

    /** Returns true if a run after this one has replaced the credential that a failed attempt was made with, or is about to. */
    public boolean wasOvertaken(RefreshRun run, AttemptRecord failed, long now) {
        RefreshRun last = latest.get();
        return last != null && last != run && last.covers(failed, now);
    }

    /** Returns the run whose result a failed attempt takes. If that is a new one, this runs {@code onNew} first. */
    public RefreshRun runFor(AttemptRecord failed, long now, Runnable onNew) {
        while (true) {
            RefreshRun last = latest.get();
            if (last != null && last.covers(failed, now)) {
                return last;
            }
            RefreshRun run = new RefreshRun(this, failed, now, last);
            if (latest.compareAndSet(last, run)) {
                if (last != null) {
                    last.waitOrTimeOut(now); // If it hangs, it lets go of its calls.
                }
                onNew.run();
                return run;
            }
        }
    }
}

package io.github.retryreactive.internal.loop;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.spi.AttemptScope;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A piece of work as the calls made for it see it: an attempt of an outer layer, or something that a caller asked for.
 * Inner calls read their deadline here, and report what they do. Reactor passes the scope in the Context, and RxJava on
 * the thread. Everything in this class is thread-safe.
 */
public abstract class Scope implements AttemptScope {
    /** Stands in a Context for whichever attempt is running, where the host cannot give each attempt its own Context. */
    public interface Latest extends AttemptScope {
        Scope current();
    }

    final @Nullable Scope parent;

    // Made on demand, because most attempts have no layer inside.
    private volatile @Nullable EffectLog effects;
    private volatile @Nullable InnerRetries retries;

    Scope(@Nullable Scope parent) {
        this.parent = parent;
    }

    /** Returns the scope behind what a Context or the SPI holds. */
    public static @Nullable Scope of(@Nullable AttemptScope held) {
        if (held instanceof Scope scope) {
            return scope;
        }
        return held instanceof Latest latest ? latest.current() : null;
    }

    /** Returns the nanoseconds until this scope's own time limit, or {@code Nanos.UNLIMITED}. */
    long ownTimeLeft() {
        return Nanos.UNLIMITED;
    }

    boolean isOwnRetry() {
        return false;
    }

    /** Returns the nanoseconds since the work began, if it is an attempt. */
    long age() {
        return 0;
    }

    /** Returns true if the work is over, so that a call which finds it on its thread is not made for it. */
    public abstract boolean hasEnded();

    /** Returns the nanoseconds until the nearest timeout or deadline, or {@code Nanos.UNLIMITED}. */
    public final long timeLeft() {
        long left = Nanos.UNLIMITED;
        for (Scope at = this; at != null; at = at.parent) {
            left = Math.min(left, at.ownTimeLeft());
        }
        return left;
    }

    /** Returns true if this work is a retry or a hedge, or is done for one. */
    public final boolean isRetry() {
        return nearest(Scope.class, Scope::isOwnRetry) != null;
    }

    /** Returns the nearest attempt that this work is part of, which may be this scope itself. */
    public final @Nullable AttemptRecord attempt() {
        return nearest(AttemptRecord.class, any -> true);
    }

    /** Returns the nearest caller that this work is done for, if there is one. */
    public final @Nullable CallerScope caller() {
        return nearest(CallerScope.class, any -> true);
    }

    /** Returns the innermost scope, starting with this one, that has a type and passes a test. */
    public final <S extends Scope> @Nullable S nearest(Class<S> type, Predicate<? super S> test) {
        for (Scope at = this; at != null; at = at.parent) {
            if (type.isInstance(at) && test.test(type.cast(at))) {
                return type.cast(at);
            }
        }
        return null;
    }

    /** Returns true if this work belongs to a failed attempt whose repeat will make its writes. */
    final boolean isSuperseded() {
        return nearest(AttemptRecord.class, at -> at.superseded) != null;
    }

    public final boolean isWithin(Scope outer) {
        return nearest(Scope.class, at -> at == outer) != null;
    }

    /** Tells this scope, and each one around it, about an inner call's retries. */
    public final void report(Consumer<InnerRetries> news) {
        for (Scope at = this; at != null; at = at.parent) {
            news.accept(at.ensureRetries());
        }
    }

    /** Returns the state of the retries inside this scope, or null if no inner call has reported anything. */
    public final @Nullable InnerRetries innerRetries() {
        return retries;
    }

    /** Returns what the calls inside this scope have done so far. */
    public final Effects effectsInside() {
        EffectLog log = effects;
        return log == null ? Effects.NONE : log.read();
    }

    final synchronized EffectLog effectLog() {
        if (effects == null) {
            effects = new EffectLog();
        }
        return effects;
    }

    private synchronized InnerRetries ensureRetries() {
        if (retries == null) {
            retries = new InnerRetries(this::age);
        }
        return retries;
    }
}

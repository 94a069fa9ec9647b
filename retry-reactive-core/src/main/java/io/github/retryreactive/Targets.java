package io.github.retryreactive;

import io.github.retryreactive.internal.Require;
import io.github.retryreactive.internal.routing.Names;
import io.github.retryreactive.internal.routing.Roster;
import io.github.retryreactive.internal.routing.TargetSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Several places that can serve the same call, such as replicas, regions or providers. Each attempt goes to one of them, and a
 * retry or a hedge prefers one that its call has not tried.
 *
 * <pre>{@code
 * Targets<String> replicas = Targets.spread(List.of("a", "b", "c"));
 * Mono<Stock> stock = ReactorRetry.of(POLICY).across(replicas, replica -> lookUp(replica, item));
 * }</pre>
 *
 * <p>The WebClient filter and the Retrofit adapter take base URIs as targets. They replace the longest base under which
 * a request's URL lies, and keep the rest of the path and the query. A client's base URL that was listed at first goes on
 * standing for the targets after it has left the list.
 *
 * <p>A retry on another target that is well needs no backoff, and costs budget only if it fails too. A target that keeps
 * failing is left out, is tried again now and then, and gets its traffic back over ten seconds. The policy's gate and pacer
 * hear of a target's failure only when no other target is answering.
 *
 * <p>Targets have state, so make them once for each service and keep them. Policies may share them, and so may Reactor and
 * RxJava. They are thread-safe, and they neither block nor start a thread.
 *
 * <h2>Faults</h2>
 *
 * <p>A <em>fault</em> is a 5xx, a 429, a timeout, a failure of TLS, or a broken connection or body, whether or not it
 * is retried. A 401 or a 404 is not one. These also count as faults, because they could hide a target that is down or
 * hangs:
 *
 * <ul>
 *   <li>An inner layer's gate refuses the attempt, or an outer layer's timeout ends it.
 *   <li>The attempt is hedged and then cancelled, while its target answers nobody.
 *   <li>You cancel the attempt after 100 ms or more, while its target answers nobody. This counts from the tenth time
 *       since the target's last success.
 * </ul>
 *
 * <p>Faults decide a target's {@link State}. If no target is fit, calls try them in turn.
 *
 * <h2>Where a retry goes</h2>
 *
 * <p>A target is <em>well</em> if it has had fewer than two recent faults, or none for a minute. After a fault, the
 * retry does one of three things:
 *
 * <ul>
 *   <li>If an untried target is well, it goes there at once. A call makes up to three such failovers. A stream that
 *       breaks after an item does not fail over twice in a row.
 *   <li>If none is well, it backs off and pays the budget. It prefers the target that the call has tried least, and
 *       goes to one that has long been sick only if the others are sick or paused.
 *   <li>If every target has asked for a wait, it waits for the first one to be free.
 * </ul>
 *
 * <p>After a failure that is not a fault, such as a conflict, the retry backs off and does not avoid the target. The
 * same goes for a stream that had been healthy for {@code resetAfter}, because all the target's clients lose it
 * together. A hedge goes to an untried target, unless that is sick.
 *
 * <p>After an outage of all targets, a circuit breaker needs several probes if only some of them come back. A pacer
 * finds those sooner.
 *
 * <h2>A target that hangs</h2>
 *
 * <p>Only an {@code attemptTimeout} rescues a call from such a target. Without one, {@code spread} sends the target a
 * few calls and then one every 5 to 30 s. {@code inOrder} sends it every call for 30 s, and then one every 30 s.
 *
 * @param <T> whatever tells your code where to go. Targets that are equal count as one
 */
public final class Targets<T> implements Resettable {
    final TargetSet<T> set;

    private final Supplier<? extends @Nullable List<? extends T>> source;
    private final boolean isOrdered;

    private Targets(
            Supplier<? extends @Nullable List<? extends T>> source,
            boolean isOrdered,
            @Nullable Function<? super T, String> nameOf) {
        this.source = source;
        this.isOrdered = isOrdered;
        this.set = new TargetSet<>(source, isOrdered, new Names<>(nameOf));
    }

    /**
     * Returns targets for equal replicas. An attempt goes to the less busy of two healthy ones, which are picked at
     * random. For five seconds after an error or without an answer, a replica counts as busier, so that failing fast
     * attracts no traffic.
     *
     * @throws IllegalArgumentException if the list is empty or has a null
     */
    public static <T> Targets<T> spread(List<? extends T> replicas) {
        return new Targets<>(Roster.fixed(replicas), false, null);
    }

    /**
     * Returns {@link #spread(List)} for a list that changes. What is known of a replica is kept for as long as it is listed.
     * While the list is empty, an attempt fails with an {@link IllegalStateException} that counts as a refused connection.
     *
     * <p>In the WebClient filter and the Retrofit adapter, a listed URI that cannot be a base counts as a target that
     * refuses connections.
     *
     * @param replicas is asked before each attempt, on any thread, so it must return at once. It costs least if it returns
     *     the same result of {@code List.copyOf} until something changes, since any other list is compared item by item
     */
    public static <T> Targets<T> spread(Supplier<? extends List<? extends T>> replicas) {
        return new Targets<>(Require.nonNull(replicas, "targets"), false, null);
    }

    /**
     * Returns targets for a primary and its backups. An attempt goes to the first one that is healthy.
     *
     * <p>A primary with a rate limit serves what it can, and the rest overflows to its backup.
     *
     * @throws IllegalArgumentException if the list is empty or has a null
     */
    public static <T> Targets<T> inOrder(List<? extends T> primaryFirst) {
        return new Targets<>(Roster.fixed(primaryFirst), true, null);
    }

    /**
     * Returns new targets like these, with the names that events, logs and meters show. By default, text, a URI, a socket
     * address, a number or an enum constant is its own name. Any other object may hold a secret, so it is called {@code #1},
     * {@code #2} and so on, in the order in which it was first listed. The result has a state of its own.
     */
    public Targets<T> named(Function<? super T, String> name) {
        return new Targets<>(source, isOrdered, Require.nonNull(name, "name"));
    }

    /** Returns the targets that are listed now, each once. The result is immutable, and is the same object until the list changes. */
    public List<T> current() {
        return set.roster().values;
    }

    /** Returns how each target that is listed now is doing. There is no timer, so a state is as of the target's last attempt. */
    public List<Status> status() {
        List<Status> all = new ArrayList<>();
        set.roster().targets.forEach(target -> all.add(target.status(Status::new)));
        return Collections.unmodifiableList(all);
    }

    /**
     * Takes every target to be healthy again. The counts of attempts and failures go on. {@link RetryPolicy#reset()} does this for
     * the targets that its calls have used.
     */
    @Override
    public void reset() {
        set.reset();
    }

    @Override
    public String toString() {
        return (isOrdered ? "inOrder" : "spread") + status();
    }

    /** What has been concluded about a target. Later releases may add states, so give a {@code switch} a default. */
    public enum State {
        /** It gets its full share of the attempts. */
        HEALTHY,
        /**
         * A probe has succeeded, or 429s have halved its share of the attempts. Its share grows back to all within 10
         * s.
         */
        RECOVERING,
        /**
         * It asked for a wait, or reported that its quota is used up. It is left out until then, but for no longer than
         * the policy's {@code maxRetryAfter}.
         */
        PAUSED,
        /**
         * It does not answer, or has had three faults close together. Each quick recovery allows it one more fault, up
         * to nine, until a probe fails.
         *
         * <p>It gets a single attempt as a probe, after a rest that grows from 1 s to 20 s. Each rest varies by half,
         * so that a fleet of clients does not return together. A probe is one of your calls, and may be lost. To keep
         * that rare in a quiet client, a replica's probe also waits for about 17 calls for each replica in the list. A
         * primary's probe waits for 9 calls if its last fault ended a call.
         */
        SICK
    }

    /** An immutable snapshot of one target. */
    public static final class Status {
        private final String name;
        private final State state;
        private final int inFlight;
        private final long attempts;
        private final long failures;

        private Status(String name, State state, int inFlight, long attempts, long failures) {
            this.name = name;
            this.state = state;
            this.inFlight = inFlight;
            this.attempts = attempts;
            this.failures = failures;
        }

        /** Returns the target's name. See {@link Targets#named}. */
        public String name() {
            return name;
        }

        /** Returns what has been concluded about the target. */
        public State state() {
            return state;
        }

        /** Returns how many attempts are running there. A stream counts until it ends. */
        public int inFlight() {
            return inFlight;
        }

        /** Returns how many attempts have gone there since it was listed. */
        public long attempts() {
            return attempts;
        }

        /** Returns how many of those failed through the target's fault, as with a 5xx, a 429 or a timeout. */
        public long failures() {
            return failures;
        }

        @Override
        public String toString() {
            return name + ": " + state.name().toLowerCase(Locale.ROOT) + ", " + inFlight + " in flight, " + failures
                    + " of " + attempts + " attempts failed";
        }
    }
}

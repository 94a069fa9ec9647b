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
 * <p>A retry on another target that is well needs no backoff, and costs budget only if it fails too. A target that keeps
 * failing is left out, is tried again now and then, and gets its traffic back over ten seconds. The policy's gate and pacer
 * hear of a target's failure only when no other target is answering.
 *
 * <p>Targets have state, so make them once for each service and keep them. Policies may share them, and so may Reactor and
 * RxJava. They are thread-safe, and they neither block nor start a thread.
 *
 * @param <T> whatever tells your code where to go. Targets that are equal count as one
 */
public final class Targets<T> {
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
     * Returns targets for equal replicas. An attempt goes to a healthy one that has little in flight.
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
     * @param replicas is asked before each attempt, on any thread, so it must return at once. It costs least if it returns
     *     the same result of {@code List.copyOf} until something changes
     */
    public static <T> Targets<T> spread(Supplier<? extends List<? extends T>> replicas) {
        return new Targets<>(Require.nonNull(replicas, "targets"), false, null);
    }

    /**
     * Returns targets for a primary and its backups. An attempt goes to the first one that is healthy.
     *
     * @throws IllegalArgumentException if the list is empty or has a null
     */
    public static <T> Targets<T> inOrder(List<? extends T> primaryFirst) {
        return new Targets<>(Roster.fixed(primaryFirst), true, null);
    }

    /**
     * Returns new targets like these, with the names that events, logs and meters show. By default, text, a URI, a socket
     * address, a number or an enum constant is its own name. Any other object may hold a secret, so it is called {@code #1},
     * {@code #2} and so on, in the order in which it was first listed.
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

    @Override
    public String toString() {
        return (isOrdered ? "inOrder" : "spread") + status();
    }

    /** What has been concluded about a target. Later releases may add states, so give a {@code switch} a default. */
    public enum State {
        /** It gets its full share of the attempts. */
        HEALTHY,
        /** It has been sick or has refused calls for their rate, and it gets a growing part of its share. */
        RECOVERING,
        /** It asked for a wait, or reported that its quota is used up, so it is left out until then. */
        PAUSED,
        /** It keeps failing or does not answer, so it gets a single attempt now and then. */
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

package io.github.retryreactive.internal.routing;

import io.github.retryreactive.internal.Require;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The targets that are listed at one time. Immutable. */
public final class Roster<T> {
    public final List<T> values;
    public final List<Target> targets;

    /** The least prime that is no less than the size. Modulo this, every stride visits each target once. */
    final int prime;

    /** The list as it was supplied, with any repeats. It is a copy, unless the list cannot change. */
    private final List<? extends T> supplied;

    Roster() {
        this(Collections.emptyList(), Collections.emptyList(), Collections.emptyList(), 2);
    }

    private Roster(List<? extends T> supplied, List<T> values, List<Target> targets, int prime) {
        this.supplied = supplied;
        this.values = values;
        this.targets = targets;
        this.prime = prime;
    }

    /** Checks a list that never changes, and returns a supplier of it. */
    public static <T> Supplier<List<T>> fixed(List<? extends T> list) {
        List<T> copy = new Fixed<>(Require.nonNull(list, "targets"));
        Require.that(!copy.isEmpty(), "targets", "a list of at least one", "empty");
        requireNoNull(copy);
        return () -> copy;
    }

    private static void requireNoNull(List<?> list) {
        Require.that(list.stream().allMatch(Objects::nonNull), "targets", "a list without a null", "one with a null");
    }

    /** Returns this roster, or one with the same targets that knows the list by sight; or null if the list is different. */
    @SuppressWarnings("ReferenceEquality") // It makes 300 targets cost no more than 3.
    @Nullable
    Roster<T> ifStill(@Nullable List<? extends T> list) {
        if (list == supplied) {
            return this;
        }
        if (list == null || !supplied.equals(new ArrayList<>(list))) {
            return null;
        }
        return cannotChange(list) ? new Roster<>(list, values, targets, prime) : this;
    }

    private static boolean cannotChange(List<?> list) {
        return list instanceof Fixed || list.getClass().getName().startsWith("java.util.Immutable");
    }

    /** Returns the roster for another list. The targets that remain keep what is known of them. */
    Roster<T> changedTo(@Nullable List<? extends T> list, Function<T, Target> newTarget) {
        Objects.requireNonNull(list, "The supplier of targets returned null");
        List<? extends T> kept = cannotChange(list) ? list : new ArrayList<>(list);
        requireNoNull(kept);
        Map<Object, Target> known = new HashMap<>();
        targets.forEach(target -> known.put(target.value, target));
        List<T> distinct = new ArrayList<>(new LinkedHashSet<>(kept));
        List<Target> listed = new ArrayList<>();
        distinct.forEach(value -> listed.add(known.containsKey(value) ? known.get(value) : newTarget.apply(value)));
        BigInteger prime = BigInteger.valueOf(Math.max(0, listed.size() - 1)).nextProbablePrime();
        return new Roster<>(kept, Collections.unmodifiableList(distinct), listed, prime.intValue());
    }

    /** A copy that nobody else has. */
    private static final class Fixed<T> extends ArrayList<T> {
        private static final long serialVersionUID = 1L;

        Fixed(List<? extends T> values) {
            super(values);
        }
    }
}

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
        this(Collections.emptyList(), Collections.emptyList(), Collections.emptyList());
    }

    private Roster(List<? extends T> supplied, List<T> values, List<Target> targets) {
        this.supplied = supplied;
        this.values = Collections.unmodifiableList(values);
        this.targets = targets;
        this.prime = BigInteger.valueOf(Math.max(0, targets.size() - 1))
                .nextProbablePrime()
                .intValue();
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

    /** A list that is the same object is equal at once, so that 300 targets cost no more than 3. */
    @SuppressWarnings("ReferenceEquality")
    boolean isOf(@Nullable List<? extends T> list) {
        return list == supplied || (list != null && supplied.equals(new ArrayList<>(list)));
    }

    /** Returns the roster for another list. The targets that remain keep what is known of them. */
    Roster<T> changedTo(@Nullable List<? extends T> list, Function<T, Target> newTarget) {
        Objects.requireNonNull(list, "The supplier of targets returned null");
        boolean cannotChange =
                list instanceof Fixed || list.getClass().getName().startsWith("java.util.Immutable");
        List<? extends T> kept = cannotChange ? list : new ArrayList<>(list);
        requireNoNull(kept);
        Map<Object, Target> known = new HashMap<>();
        targets.forEach(target -> known.put(target.value, target));
        List<T> distinct = new ArrayList<>(new LinkedHashSet<>(kept));
        List<Target> listed = new ArrayList<>();
        distinct.forEach(value -> listed.add(known.containsKey(value) ? known.get(value) : newTarget.apply(value)));
        return new Roster<>(kept, distinct, listed);
    }

    /** A copy that nobody else has. */
    private static final class Fixed<T> extends ArrayList<T> {
        private static final long serialVersionUID = 1L;

        Fixed(List<? extends T> values) {
            super(values);
        }
    }
}

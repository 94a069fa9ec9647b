package io.github.retryreactive.internal.pacer;

import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The order in which policies and shares take turns. At times only one kind of call can start, so there is a ring for each
 * kind, with the members that have such a call. Nothing is searched for, however many members there are. Not thread-safe.
 */
final class RoundRobin {
    enum Kind {
        ANY,
        /** A call that is preferred as a probe: a first attempt, or a call that has borrowed a slot. */
        PROBE,
        /** A call that has borrowed a slot, and so needs none. */
        BORROWER
    }

    /** A {@link Lane}, or the {@link Waiters} of a share. */
    interface Member {
        boolean offers(Kind kind);

        /** Returns the call that should have the member's next turn. */
        @Nullable
        Turn next();

        /** Visits the waiting calls from the front for as long as the visitor returns true, and returns its last answer. */
        boolean visit(Predicate<Turn> visitor);
    }

    private final Map<Kind, Set<Member>> rings = new EnumMap<>(Kind.class);

    RoundRobin() {
        for (Kind kind : Kind.values()) {
            rings.put(kind, new LinkedHashSet<>());
        }
    }

    /** Takes in a change to what a member offers. A member that is new to a ring goes to its end. */
    void update(Member member) {
        rings.forEach((kind, ring) -> {
            if (member.offers(kind)) {
                ring.add(member);
            } else {
                ring.remove(member);
            }
        });
    }

    /** Returns the members that offer this kind of call, in the order of their turns. */
    Set<Member> offering(Kind kind) {
        return Objects.requireNonNull(rings.get(kind));
    }
}

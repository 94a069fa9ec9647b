package io.github.retryreactive.internal.loop;

import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.internal.Hints;
import io.github.retryreactive.internal.pacer.Line;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How an inner call ended on one failure, as the layers around it need to know. Immutable. */
public final class InnerStop {
    public static final InnerStop NONE =
            new InnerStop(null, null, null, Collections.emptySet(), Effects.NONE, null, null);

    /** All that is known of a write whose failure no rule has seen, and which no rule can vouch for. */
    public static final InnerStop FAILED_WRITE = of(null, EnumSet.of(Fact.WRITE_FAILED), Effects.NONE);

    public enum Fact {
        /** The call retried the failure as far as it would. */
        GAVE_UP,
        /** The failure is not transient, although its error looks so. */
        PERMANENT,
        /** The failure is that of a write which may have been done. A rule may yet withdraw it. */
        WRITE_FAILED,
        /** A caller's deadline left the call too little time, which says nothing about any service. */
        OUT_OF_TIME,
        /** The call was repeated after a refresh, and failed in the same way. */
        REFRESHED_IN_VAIN
    }

    /** The policy that gave up, if one did and it is known. */
    public final @Nullable String policyName;

    /** That policy's pacer. */
    public final @Nullable Line line;

    /** What the server said about retrying. */
    public final @Nullable RetryHint hint;

    /** What the call's last attempt did. */
    public final Effects effects;

    /** The write whose failure this is, if a rule can vouch for it. */
    private final @Nullable FailedWrite write;

    /** The rule that asked for a refresh, if the call ended before it could be repeated. */
    private final @Nullable RetryRule refreshRule;

    private final Set<Fact> facts;

    private InnerStop(
            @Nullable String policyName,
            @Nullable Line line,
            @Nullable RetryHint hint,
            Set<Fact> facts,
            Effects effects,
            @Nullable FailedWrite write,
            @Nullable RetryRule refreshRule) {
        this.policyName = policyName;
        this.line = line;
        this.hint = hint;
        this.facts = facts;
        this.effects = effects;
        this.write = write;
        this.refreshRule = refreshRule;
    }

    public static InnerStop giveUp(@Nullable String policyName, @Nullable Line line) {
        return new InnerStop(policyName, line, null, EnumSet.of(Fact.GAVE_UP), Effects.NONE, null, null);
    }

    public static InnerStop of(@Nullable RetryHint hint, Set<Fact> facts, Effects effects) {
        return new InnerStop(null, null, hint, facts, effects, null, null);
    }

    public InnerStop endedBy(@Nullable FailedWrite failed) {
        return new InnerStop(policyName, line, hint, facts, effects, failed, refreshRule);
    }

    public InnerStop owingRepeat(RetryRule rule) {
        return new InnerStop(policyName, line, hint, facts, effects, write, rule);
    }

    /** Returns the rule under which the call would have been repeated after a refresh, if no layer has made that repeat. */
    public @Nullable RetryRule owedRepeat() {
        return is(Fact.REFRESHED_IN_VAIN) ? null : refreshRule;
    }

    /** Returns this stop for a layer whose rules have read the error of another call. */
    InnerStop beyondRules() {
        return is(Fact.WRITE_FAILED) ? and(of(null, facts, Effects.NONE.with(Effects.Kind.BEYOND_RULES))) : this;
    }

    /** Returns this stop for a layer that may not be around the call at all, so that what its rules say reaches no other. */
    InnerStop detached() {
        FailedWrite shared = standingWrite();
        if (shared == null) {
            return this;
        }
        FailedWrite copy = new FailedWrite(shared.status);
        return new InnerStop(policyName, line, hint, facts, effects.replacing(shared, copy), copy, refreshRule);
    }

    public boolean is(Fact fact) {
        return facts.contains(fact) || (fact == Fact.WRITE_FAILED && standingWrite() != null);
    }

    public @Nullable FailedWrite standingWrite() {
        return write != null && write.stands() ? write : null;
    }

    public boolean isEmpty() {
        return hint == null && facts.isEmpty() && effects.isEmpty() && write == null && refreshRule == null;
    }

    /** Merges two stops that belong to one failure. If both gave up, this one's policy is named. */
    public InnerStop and(InnerStop other) {
        if (other.isEmpty()) {
            return this;
        }
        Set<Fact> all = EnumSet.noneOf(Fact.class);
        all.addAll(facts);
        all.addAll(other.facts);
        FailedWrite mine = standingWrite();
        FailedWrite theirs = other.standingWrite();
        if (mine != null && theirs != null && mine != theirs) {
            all.add(Fact.WRITE_FAILED); // Only one of the two can be withdrawn.
        }
        InnerStop named = policyName != null ? this : other;
        return new InnerStop(
                named.policyName,
                named.line,
                Hints.stricter(hint, other.hint),
                all,
                effects.union(other.effects),
                mine != null ? mine : theirs,
                refreshRule != null ? refreshRule : other.refreshRule);
    }
}

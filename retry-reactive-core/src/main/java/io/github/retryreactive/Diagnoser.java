package io.github.retryreactive;

import io.github.retryreactive.Diagnosis.Blame;
import io.github.retryreactive.Diagnosis.Effect;
import io.github.retryreactive.Diagnosis.Trait;
import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.Hints;
import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.failure.Causes;
import io.github.retryreactive.internal.failure.Classifiers;
import io.github.retryreactive.internal.failure.Composites;
import io.github.retryreactive.internal.failure.ErrorKind;
import io.github.retryreactive.internal.failure.SpringTransactions;
import io.github.retryreactive.internal.failure.UnwantedValue;
import io.github.retryreactive.internal.loop.AttemptRecord;
import io.github.retryreactive.internal.loop.Refresh;
import io.github.retryreactive.internal.loop.RefreshRun;
import io.github.retryreactive.spi.FailureReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Makes the {@link Diagnosis} of a failure, from HTTP's rules, the classifiers and the policy's rules. Immutable. */
final class Diagnoser {
    /** No quota lasts longer than a year, so a longer hint is a mistake. */
    private static final long LONGEST_SANE_HINT = Nanos.of(Duration.ofDays(366));

    private static final String REACTOR_RETRIES_EXHAUSTED = "reactor.core.Exceptions$RetryExhaustedException";

    private final List<RetryRule> rules;
    private final List<RetryRule> vetoes;
    private final List<FailureClassifier> classifiers;
    private final Predicate<Throwable> namedCancellation;
    private final List<Function<? super Throwable, Optional<RetryHint>>> hintReaders;
    private final Idempotency idempotency;
    private final long maxRetryAfter;
    private final boolean outlastsInner;
    private final boolean forTransactions;

    /** Whether the one rule is that of {@code refreshOn}. */
    private final boolean forRefresh;

    Diagnoser(RetryPolicy.Builder recipe, long maxRetryAfter, boolean outlastsInner) {
        this.outlastsInner = outlastsInner;
        this.maxRetryAfter = maxRetryAfter;
        rules = recipe.rulesInOrder();
        vetoes = recipe.vetoes;
        classifiers = recipe.classifiers;
        namedCancellation = link ->
                link instanceof CancellationException && rules.stream().anyMatch(rule -> rule.namesCancellation(link));
        hintReaders = recipe.hintReaders;
        idempotency = recipe.idempotency;
        forTransactions = recipe.forTransactions;
        forRefresh = false;
    }

    /** A copy with other rules. One for a refresh has no vetoes. */
    private Diagnoser(Diagnoser ofPolicy, List<RetryRule> rules, boolean forRefresh) {
        this.rules = rules;
        this.forRefresh = forRefresh;
        outlastsInner = ofPolicy.outlastsInner;
        maxRetryAfter = ofPolicy.maxRetryAfter;
        vetoes = forRefresh ? Collections.emptyList() : ofPolicy.vetoes;
        classifiers = ofPolicy.classifiers;
        namedCancellation = ofPolicy.namedCancellation;
        hintReaders = forRefresh ? Collections.emptyList() : ofPolicy.hintReaders;
        idempotency = ofPolicy.idempotency;
        forTransactions = ofPolicy.forTransactions;
    }

    /** Returns the diagnosis of a failure that asks for a refresh, or null if this one does not. */
    @Nullable
    Diagnosis diagnoseFor(@Nullable Refresh refresh, Throwable error, AttemptRecord attempt, FailureReader reader) {
        if (refresh == null || error instanceof UnwantedValue || refresh.isBehind(attempt)) {
            return null;
        }
        Diagnosis diagnosis = new Diagnoser(this, Collections.singletonList(refresh.rule), true)
                .diagnose(error, attempt, attempt.readerOr(reader), null, new ArrayList<>());
        return diagnosis.rule == null || diagnosis.is(Trait.STOPPED) ? null : diagnosis;
    }

    /** An inner call ended before its repeat. What its refresh's rule names then counts as transient, and as having had no effect. */
    Diagnosis diagnoseAsOwed(RetryRule ofRefresh, Diagnosis plain, AttemptRecord attempt, FailureReader reader) {
        if (firstMatch(rules, plain.error, plain.status, EnumSet.of(Trait.TRANSIENT)) == null) {
            return plain;
        }
        List<RetryRule> all = new ArrayList<>(rules);
        all.add(0, ofRefresh);
        return new Diagnoser(this, all, false).diagnose(plain.error, attempt, reader);
    }

    /** Diagnoses the error of a refresh that an attempt, or a call inside it, has waited for. */
    Diagnosis diagnoseErrorOf(RefreshRun run, AttemptRecord attempt) {
        return diagnose(Objects.requireNonNull(run.failure()), attempt, run.refresh.reader, null, new ArrayList<>());
    }

    Diagnosis diagnose(Throwable error, AttemptRecord attempt, FailureReader reader) {
        if (error instanceof UnwantedValue value) {
            Effect effect = idempotency == Idempotency.NEVER ? Effect.UNREPEATABLE : Effect.REPEATABLE;
            RetryRule always = RetryRule.transientFailures();
            return new Diagnosis(error, 0, always, effect, Blame.REQUEST, sane(value.hint), Collections.emptySet());
        }
        Diagnosis plain = diagnose(error, attempt, attempt.readerOr(reader), null, new ArrayList<>());
        boolean mayOutlast = outlastsInner && plain.is(Trait.STOPPED);
        Throwable stop = mayOutlast ? Causes.find(error, RetriesStoppedException.class::isInstance) : null;
        return stop instanceof RetriesStoppedException stopped && stopped.failedRefresh != null
                ? judgedByRefresh(plain, stopped.failedRefresh, attempt)
                : plain;
    }

    /** An inner call was turned away and its refresh failed, so the refresh's error decides the rule and the wait. */
    private Diagnosis judgedByRefresh(Diagnosis plain, RefreshRun run, AttemptRecord attempt) {
        Diagnosis ofRefresh = diagnoseErrorOf(run, attempt);
        RetryRule rule = isForbidden(plain.error, plain.status, plain.traits) ? null : ofRefresh.rule;
        // The inner call did nothing. That says nothing about a request or a write that this attempt makes itself.
        Effect effect = attempt.call.ownEffects().isEmpty() ? Effect.REPEATABLE : plain.effect;
        Set<Trait> traits = plain.is(Trait.BODY_SPENT) ? EnumSet.of(Trait.BODY_SPENT) : Collections.emptySet();
        return new Diagnosis(plain.error, plain.status, rule, effect, Blame.EXCUSED, ofRefresh.hint, traits);
    }

    /**
     * Diagnoses an attempt's error, or one of those that it combines.
     *
     * @param sharedRule the rule that matched the composite error which this one belongs to
     * @param opened the composite errors around this one, since one may contain itself
     */
    private Diagnosis diagnose(
            Throwable error,
            AttemptRecord attempt,
            FailureReader reader,
            @Nullable RetryRule sharedRule,
            List<Throwable> opened) {
        List<Throwable> chain = Causes.of(error);
        HttpFailure http = attempt.lacksTarget() ? null : reader.read(error);
        ErrorKind kind = ErrorKind.of(chain, namedCancellation);
        Verdict users = attempt.isTimedOut() ? null : Classifiers.first(classifiers, chain);
        // A database's error inside an HTTP failure, say from the request's body, does not show what became of the
        // request.
        boolean isSettled = users != null || http != null || attempt.isTimedOut();
        Verdict verdict = isSettled ? users : Classifiers.builtIn(chain, kind, forTransactions);
        Set<Trait> traits = traitsOf(chain, kind, http, verdict, attempt.number() > 1);
        set(
                traits,
                Trait.INVITED,
                !isSettled && verdict != null && verdict.hint().isPresent());
        set(traits, Trait.OWN_TIMEOUT, attempt.isTimedOut());
        List<Throwable> members =
                http == null && verdict == null ? Composites.membersOf(chain, opened) : Collections.emptyList();
        if (!members.isEmpty()) {
            List<Throwable> around = new ArrayList<>(opened);
            around.addAll(chain);
            return combine(
                    error,
                    traits,
                    sharedRule,
                    members,
                    (member, rule) -> diagnose(member, attempt, reader, rule, around));
        }
        int status = http == null ? 0 : http.status();
        RetryRule rule = isForbidden(error, status, traits) ? null : ruleFor(error, status, traits, sharedRule);
        if (rule == null && verdict == null && attempt.visit() != null && lastsAtTarget(chain, status, traits)) {
            traits.add(Trait.TRANSIENT);
            traits.add(Trait.LASTING_AT_TARGET);
            rule = isForbidden(error, status, traits) ? null : ruleFor(error, status, traits, sharedRule);
        }
        RetryHint hint = verdict == null ? null : verdict.hint().orElse(null);
        if (hint == null && http != null) {
            hint = http.hint().orElse(null);
        }
        return new Diagnosis(
                error,
                status,
                rule,
                effectOf(chain, traits, http, verdict, rule),
                blameOf(traits, http, verdict, rule),
                sane(hint == null && rule != null ? readHint(error) : hint),
                traits);
    }

    private static boolean lastsAtTarget(List<Throwable> chain, int status, Set<Trait> traits) {
        return !traits.contains(Trait.TRANSIENT)
                && (status == 429 || (status == 0 && chain.stream().anyMatch(SSLException.class::isInstance)));
    }

    private Set<Trait> traitsOf(
            List<Throwable> chain,
            ErrorKind kind,
            @Nullable HttpFailure http,
            @Nullable Verdict verdict,
            boolean isRetry) {
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        boolean byCause = kind == ErrorKind.IO || kind == ErrorKind.TIMEOUT;
        boolean byProtocol = http == null ? byCause : http.isTransient(byCause, isRetry);
        set(traits, Trait.TRANSIENT, verdict != null ? verdict.isTransient() : byProtocol);
        set(traits, Trait.TIMEOUT, kind == ErrorKind.TIMEOUT);
        set(traits, Trait.BARE_TIMEOUT, kind == ErrorKind.TIMEOUT && http == null && verdict == null);
        set(traits, Trait.ABORTED, kind == ErrorKind.ABORTED);
        for (Throwable link : chain) {
            set(traits, Trait.STOPPED, link instanceof RetriesStoppedException);
            set(traits, Trait.INDIRECT, link instanceof TimeoutException && link.getCause() != null);
            set(traits, Trait.REJECTED_INSIDE, link instanceof CallRejectedException);
            set(traits, Trait.GIVEN_UP_ON, link.getClass().getName().equals(REACTOR_RETRIES_EXHAUSTED));
        }
        set(traits, outlastsInner ? Trait.TRANSIENT : Trait.ABORTED, traits.contains(Trait.REJECTED_INSIDE));
        if (http != null) {
            traits.add(Trait.HTTP);
            set(traits, Trait.GIVEN_UP_ON, http.wasGivenUpOn());
            set(traits, Trait.RATE_LIMIT, http.isRateLimit());
            set(traits, Trait.INDIRECT, http.has(HttpFailure.Fact.ANSWERED_BEFORE));
            // A client may drop the token when it follows a redirect, so a 401 is a likely end of one that nobody saw.
            set(
                    traits,
                    Trait.INDIRECT,
                    forRefresh && idempotency == Idempotency.NEVER && http.has(HttpFailure.Fact.MAYBE_REDIRECTED));
            set(traits, Trait.BODY_SPENT, !http.isReplayable());
            set(traits, Trait.TOO_LITTLE_TIME, http.ranOutOfTime());
        }
        return traits;
    }

    private static void set(Set<Trait> traits, Trait trait, boolean holds) {
        if (holds) {
            traits.add(trait);
        }
    }

    private boolean isForbidden(Throwable error, int status, Set<Trait> traits) {
        return traits.contains(Trait.ABORTED) || firstMatch(vetoes, error, status, traits) != null;
    }

    private @Nullable RetryRule ruleFor(Throwable error, int status, Set<Trait> traits, @Nullable RetryRule otherwise) {
        RetryRule rule = firstMatch(rules, error, status, traits);
        return rule != null ? rule : otherwise;
    }

    private static @Nullable RetryRule firstMatch(
            List<RetryRule> rules, Throwable error, int status, Set<Trait> traits) {
        for (RetryRule rule : rules) {
            if (rule.matches(error, status, traits.contains(Trait.TRANSIENT))) {
                return rule;
            }
        }
        return null;
    }

    private Effect effectOf(
            List<Throwable> chain,
            Set<Trait> traits,
            @Nullable HttpFailure http,
            @Nullable Verdict verdict,
            @Nullable RetryRule rule) {
        if (rule != null && http == null && SpringTransactions.aroseAfterCommit(chain)) {
            return Effect.UNREPEATABLE;
        }
        if ((rule != null && rule.noEffect && !traits.contains(Trait.INDIRECT))
                || (verdict != null && !verdict.mayHaveHadEffect())) {
            return Effect.NONE;
        }
        if (http != null) {
            if (!http.isSafeToRepeat(idempotency)) {
                return Effect.UNREPEATABLE;
            }
            return http.hadNoEffect() ? Effect.NONE : Effect.REPEATABLE;
        }
        if (verdict == null && ErrorKind.provesNothingWasSent(chain)) {
            return Effect.NONE;
        }
        if (idempotency == Idempotency.NEVER) {
            return Effect.UNREPEATABLE;
        }
        boolean inDoubt = verdict != null && followsClassifiers(rule) && !traits.contains(Trait.INVITED);
        return inDoubt ? Effect.UNKNOWN : Effect.REPEATABLE;
    }

    /** Whose fault a failure is differs from whether to retry it: a 500 is the service's, but no rule retries it. */
    private static Blame blameOf(
            Set<Trait> traits, @Nullable HttpFailure http, @Nullable Verdict verdict, @Nullable RetryRule rule) {
        if ((rule != null && !rule.serviceFault)
                || (verdict != null && verdict.saysNothingOfService() && followsClassifiers(rule))) {
            return Blame.EXCUSED;
        }
        if (traits.contains(Trait.ABORTED)
                || traits.contains(Trait.REJECTED_INSIDE)
                || (http != null && http.has(HttpFailure.Fact.LOCAL))) {
            return Blame.LOCAL;
        }
        boolean unhealthy = verdict != null
                ? verdict.isServiceFault()
                : traits.contains(Trait.TIMEOUT)
                        || traits.contains(Trait.TRANSIENT)
                        || (http != null && http.isServiceFault());
        return unhealthy || rule != null ? Blame.SERVICE : Blame.REQUEST;
    }

    /** A rule that the user wrote overrules what a classifier says. */
    private static boolean followsClassifiers(@Nullable RetryRule rule) {
        return rule == null || rule.followsClassifiers();
    }

    private @Nullable RetryHint readHint(Throwable error) {
        RetryHint hint = null;
        for (int i = 0; hint == null && i < hintReaders.size(); i++) {
            hint = hintReaders.get(i).apply(error).orElse(null);
        }
        return hint;
    }

    /** A policy that accepts any hint would wait for years. One with a limit stops the call instead. */
    private @Nullable RetryHint sane(@Nullable RetryHint hint) {
        boolean absurd = hint != null && Nanos.of(hint.wait) > LONGEST_SANE_HINT;
        return absurd && maxRetryAfter > LONGEST_SANE_HINT ? null : hint;
    }

    /** A composite error is retried if every member would be. A rule that matches the whole covers members with none. */
    private Diagnosis combine(
            Throwable error,
            Set<Trait> traits,
            @Nullable RetryRule sharedRule,
            List<Throwable> errors,
            BiFunction<Throwable, @Nullable RetryRule, Diagnosis> diagnoser) {
        List<Diagnosis> members = new ArrayList<>();
        for (Throwable combined : errors) {
            Diagnosis member = diagnoser.apply(combined, null);
            members.add(member);
            traits.addAll(member.traits);
        }
        for (Trait onlyIfOfAll : EnumSet.of(Trait.TRANSIENT, Trait.TIMEOUT, Trait.BARE_TIMEOUT)) {
            traits.remove(onlyIfOfAll);
            set(traits, onlyIfOfAll, members.stream().allMatch(member -> member.is(onlyIfOfAll)));
        }
        RetryRule forWhole = ruleFor(error, 0, traits, sharedRule);
        List<RetryRule> parts = new ArrayList<>();
        Effect effect = Effect.NONE;
        Blame blame = Blame.EXCUSED;
        RetryHint hint = null;
        for (Diagnosis alone : members) {
            Diagnosis member = alone.rule == null && forWhole != null ? diagnoser.apply(alone.error, forWhole) : alone;
            if (member.rule != null) {
                parts.add(member.rule);
            }
            effect = member.effect.compareTo(effect) > 0 ? member.effect : effect;
            blame = member.blame.compareTo(blame) > 0 ? member.blame : blame;
            hint = Hints.stricter(hint, member.hint);
        }
        if (parts.size() < members.size() || isForbidden(error, 0, traits)) {
            return new Diagnosis(
                    error, 0, null, effect, traits.contains(Trait.ABORTED) ? Blame.LOCAL : blame, hint, traits);
        }
        return new Diagnosis(
                error, 0, RetryRule.allOf(parts), effect, blame, Hints.stricter(sane(readHint(error)), hint), traits);
    }
}

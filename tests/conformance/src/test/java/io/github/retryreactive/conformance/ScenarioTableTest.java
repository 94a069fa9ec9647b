package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Scenario.that;
import static io.github.retryreactive.conformance.Trait.MAY_BE_EMPTY;
import static io.github.retryreactive.conformance.Trait.ONE_VALUE;
import static io.github.retryreactive.conformance.Trait.RETRY_WHEN;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.FailureClassifier.Verdict;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryAfterMode;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.conformance.Client.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What the library does, as one table that runs on every surface. Unless a row says otherwise: 4 attempts, 100 ms apart. */
class ScenarioTableTest {
    private static final Backoff DOUBLING = Backoff.exponential(ofMillis(100), ofSeconds(10));

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("table")
    void everySurfaceKeepsThePromise(Scenario scenario, Rig rig) {
        check(scenario, rig, rig::verify);
    }

    @ParameterizedTest(name = "{0}: {1}")
    @MethodSource("clientTable")
    void theFilterAndTheAdapterKeepIt(Scenario scenario, Client client, Rig rig) {
        check(scenario, rig, (server, setup) -> {
            Probe probe = rig.subscribe(client.call(scenario.request, server, setup, rig.failures), Long.MAX_VALUE);
            rig.runOut();
            return probe.signals();
        });
    }

    private static void check(Scenario scenario, Rig rig, BiFunction<Script, Setup, List<String>> call) {
        Script source = rig.script(scenario.source);
        Setup setup = new Setup(scenario.policy.apply(rig.policy()).build());
        scenario.options.accept(setup, rig);

        List<String> signals = call.apply(source, setup);

        String row = scenario + " on " + rig;
        assertThat(source.attempts).as("attempts: %s", row).isEqualTo(scenario.attempts);
        assertThat(rig.events).as("events: %s", row).isEqualTo(rig.audible(scenario.events));
        assertThat(signals).as("signals: %s", row).isEqualTo(rig.deliverable(scenario.signals));
        assertThat(source.cancellations).as("cancellations: %s", row).isEqualTo(scenario.cancellations);
        long end = Long.parseLong(signals.get(signals.size() - 1).split(" ", 2)[0]);
        assertThat(rig.lastTimerAt()).as("the last timer: %s", row).isLessThanOrEqualTo(end);
    }

    static Stream<Arguments> table() {
        return rows().filter(row -> row.onOperators)
                .flatMap(row -> Surface.with(row.traits).map(surface -> Arguments.of(row, new Rig(surface))));
    }

    static Stream<Arguments> clientTable() {
        return rows().filter(Scenario::fitsClients)
                .flatMap(row -> Stream.of(Client.values()).map(client -> Arguments.of(row, client, client.rig())));
    }

    private static Stream<Scenario> rows() {
        return Stream.of(
                        attempts(),
                        rules(),
                        classifiers(),
                        http(),
                        requests(),
                        timeLimits(),
                        timeouts(),
                        idleTimeouts(),
                        streams(),
                        values(),
                        hooks(),
                        faults())
                .flatMap(List::stream);
    }

    private static List<Scenario> classifiers() {
        Verdict unknown = Verdict.transientFailure();
        return List.of(
                retriedAfter("a classifier's failure without effect is retried, after its hint", "bug", 750)
                        .policy(p -> p.classifier(error ->
                                Optional.of(unknown.hadNoEffect().withHint(RetryHint.exactly(ofMillis(750)))))),
                stopsAtOnce("a classifier's failure of unknown effect is not repeated", "bug", "NOT_IDEMPOTENT")
                        .policy(p -> p.classifier(error -> Optional.of(unknown)))
                        .notOnClients(),
                retriedAfter("a read is repeated whatever the effect", "bug", 100)
                        .policy(p -> p.classifier(error -> Optional.of(unknown)).idempotency(Idempotency.ALWAYS)),
                stopsAtOnce("a classifier can make an I/O error final", "io", "NOT_RETRYABLE")
                        .policy(p -> p.classifier(error -> Optional.of(Verdict.permanentFailure()))));
    }

    private static List<Scenario> requests() {
        return List.of(
                stopsAtOnce("a POST is not repeated after an I/O error", "io", "NOT_IDEMPOTENT")
                        .requesting(Kind.POST),
                retriedAfter("a POST with a key is repeated", "io", 100).requesting(Kind.KEYED_POST),
                retriedAfter("a POST that is declared safe is repeated, even under NEVER", "io", 100)
                        .requesting(Kind.DECLARED_POST)
                        .policy(p -> p.idempotency(Idempotency.NEVER)),
                retriedAfter("a POST that was turned away is repeated", "429", 100)
                        .requesting(Kind.POST),
                stopsAtOnce("a request without retries gets one attempt", "503", "ATTEMPTS_EXHAUSTED")
                        .requesting(Kind.SINGLE_GET),
                that("a POST is not repeated after a timeout")
                        .requesting(Kind.POST)
                        .policy(p -> p.attemptTimeout(ofMillis(200)))
                        .source("")
                        .attemptsAt(0)
                        .cancelsSourceAt(200)
                        .events("200 STOP#1 TimeoutException NOT_IDEMPOTENT")
                        .signals("200 !TimeoutException"));
    }

    private static List<Scenario> idleTimeouts() {
        return List.of(
                that("a stream that goes silent fails, counted from its last item", TRANSFORMER, STREAM)
                        .policy(p -> p.idleTimeout(ofMillis(200)))
                        .source("+150 a +150 b +150 c")
                        .attemptsAt(0)
                        .cancelsSourceAt(650)
                        .events("650 STOP#1 TimeoutException ITEM_DELIVERED")
                        .signals("150 a", "300 b", "450 c", "650 !TimeoutException"),
                that("a silent stream reconnects, and its end leaves no timer", TRANSFORMER, STREAM)
                        .policy(p -> p.idleTimeout(ofMillis(200)).afterItem(AfterItem.CONTINUE))
                        .source("a", "b +199 .")
                        .attemptsAt(0, 300)
                        .cancelsSourceAt(200)
                        .events("200 RETRY#1 TimeoutException 100", "499 SUCCESS#2")
                        .signals("0 a", "300 b", "499 ."),
                that("without an attemptTimeout, idleTimeout also bounds the first item", TRANSFORMER)
                        .policy(p -> p.idleTimeout(ofMillis(200)))
                        .source("", "ok .")
                        .attemptsAt(0, 300)
                        .cancelsSourceAt(200)
                        .events("200 RETRY#1 TimeoutException 100", "300 SUCCESS#2")
                        .signals("300 ok", "300 ."),
                that("with an attemptTimeout, the first item may take longer than the rest", TRANSFORMER, STREAM)
                        .policy(p -> p.idleTimeout(ofMillis(200)).attemptTimeout(ofSeconds(5)))
                        .source("+4000 a +100 b .")
                        .attemptsAt(0)
                        .events("4100 SUCCESS#1")
                        .signals("4000 a", "4100 b", "4100 ."));
    }

    private static List<Scenario> attempts() {
        return List.of(
                that("a success is left alone")
                        .source("ok .")
                        .attemptsAt(0)
                        .events("0 SUCCESS#1")
                        .signals("0 ok", "0 ."),
                that("an empty success is left alone", MAY_BE_EMPTY)
                        .source(".")
                        .attemptsAt(0)
                        .events("0 SUCCESS#1")
                        .signals("0 ."),
                that("waits grow with the backoff")
                        .policy(p -> p.backoff(DOUBLING))
                        .source("!io", "!io", "ok .")
                        .attemptsAt(0, 100, 300)
                        .events("0 RETRY#1 io 100", "100 RETRY#2 io 200", "300 SUCCESS#3")
                        .signals("300 ok", "300 ."),
                that("jitter comes from the policy's random source")
                        .policy(p -> p.backoff(Backoff.fullJitter(ofMillis(200), ofSeconds(5)))
                                .random(() -> 0.25))
                        .source("!io", "!io", "ok .")
                        .attemptsAt(0, 50, 150)
                        .events("0 RETRY#1 io 50", "50 RETRY#2 io 100", "150 SUCCESS#3")
                        .signals("150 ok", "150 ."),
                that("an asynchronous success on the last attempt is delivered")
                        .policy(p -> p.maxAttempts(2))
                        .source("+10 !io", "+10 ok .")
                        .attemptsAt(0, 110)
                        .events("10 RETRY#1 io 100", "120 SUCCESS#2")
                        .signals("120 ok", "120 ."),
                that("an asynchronous source that never succeeds ends in its last failure itself")
                        .policy(p -> p.maxAttempts(2))
                        .source("+10 !io1", "+10 !io2")
                        .attemptsAt(0, 110)
                        .events("10 RETRY#1 io1 100", "120 STOP#2 io2 ATTEMPTS_EXHAUSTED")
                        .signals("120 !io2"),
                that("one attempt means no retry")
                        .policy(p -> p.maxAttempts(1))
                        .source("!io")
                        .attemptsAt(0)
                        .events("0 STOP#1 io ATTEMPTS_EXHAUSTED")
                        .signals("0 !io"),
                that("a zero delay is a delay like any other")
                        .policy(p -> p.backoff(Backoff.fixed(Duration.ZERO)))
                        .source("!io")
                        .attemptsAt(0, 0, 0, 0)
                        .events("0 RETRY#1 io 0", "0 RETRY#2 io 0", "0 RETRY#3 io 0", "0 STOP#4 io ATTEMPTS_EXHAUSTED")
                        .signals("0 !io"),
                that("a spent budget stops the call")
                        .policy(p -> p.budget(RetryBudget.ratio(0.1, 1)))
                        .source("!io")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 io 100", "100 STOP#2 io BUDGET_EXHAUSTED")
                        .signals("100 !io"),
                that("a token bucket stops retries at half", TRANSFORMER)
                        .policy(p -> p.budget(RetryBudget.tokenBucket(4, 0.1)))
                        .source("!io")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 io 100", "100 STOP#2 io BUDGET_EXHAUSTED")
                        .signals("100 !io"),
                that("a wrapped error carries the reason, the attempts and the failure")
                        .policy(p -> p.maxAttempts(2).wrapFinalError())
                        .source("!io")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 io 100", "100 STOP#2 io ATTEMPTS_EXHAUSTED")
                        .signals("100 !ATTEMPTS_EXHAUSTED(2)<io"),
                that("an attempt that lasted counts afresh")
                        .policy(p -> p.maxAttempts(2).backoff(DOUBLING).resetAfter(ofSeconds(1)))
                        .source("!io", "+1000 !io", "+999 !io")
                        .attemptsAt(0, 100, 1200)
                        .events("0 RETRY#1 io 100", "1100 RETRY#1 io 100", "2199 STOP#2 io ATTEMPTS_EXHAUSTED")
                        .signals("2199 !io"));
    }

    private static List<Scenario> rules() {
        RetryRule bugs = RetryRule.on(IllegalStateException.class);
        return List.of(
                stopsAtOnce("a bug is not retried, and never wrapped", "bug", "NOT_RETRYABLE")
                        .policy(p -> p.wrapFinalError()),
                retriedAfter("alsoRetry adds to the default", "bug", 100).policy(p -> p.alsoRetry(bugs)),
                stopsAtOnce("retryOnly replaces the default", "io", "NOT_RETRYABLE")
                        .policy(p -> p.retryOnly(bugs)),
                stopsAtOnce("neverRetry has the last word", "bug", "NOT_RETRYABLE")
                        .policy(p -> p.alsoRetry(bugs).neverRetry(bugs)),
                // Retrofit throws a fatal error on, and never signals it.
                neverRetried("fatal").notOnClients(),
                neverRetried("interrupted"),
                neverRetried("cancelled"),
                that("a rule has its own limit and backoff")
                        .policy(p -> p.alsoRetry(bugs.atMost(1).withBackoff(Backoff.fixed(ofMillis(7)))))
                        .source("!io", "!bug")
                        .attemptsAt(0, 100, 107)
                        .events("0 RETRY#1 io 100", "100 RETRY#2 bug 7", "107 STOP#3 bug ATTEMPTS_EXHAUSTED")
                        .signals("107 !bug"),
                stopsAtOnce(
                                "a write is not repeated after an error that may have had an effect",
                                "io",
                                "NOT_IDEMPOTENT")
                        .policy(p -> p.idempotency(Idempotency.NEVER)),
                retriedAfter("any error can carry a hint", "io", 750)
                        .policy(p -> p.hintFrom(error -> Optional.of(RetryHint.exactly(ofMillis(750))))),
                stopsAtOnce("a hint can refuse the retry", "io", "SERVER_REFUSED")
                        .policy(p -> p.hintFrom(error -> Optional.of(RetryHint.doNotRetry()))));
    }

    private static List<Scenario> http() {
        return List.of(
                retriedAfter("a 503 is retried", "503", 100),
                stopsAtOnce("a 404 fails at once", "404", "NOT_RETRYABLE"),
                stopsAtOnce("a keyless POST that may have run is not repeated", "POST:504", "NOT_IDEMPOTENT"),
                retriedAfter("a POST that only reads is repeated", "POST:504", 100)
                        .policy(p -> p.idempotency(Idempotency.ALWAYS)),
                retriedAfter("a hint adds to the backoff, with a spread", "429,Retry-After=5", 5600)
                        .policy(p -> p.random(() -> 0.5)),
                retriedAfter("a hint can be a floor instead", "429,Retry-After=5", 5000)
                        .policy(p -> p.retryAfterMode(RetryAfterMode.AT_LEAST)),
                retriedAfter("a malformed hint is ignored", "503,Retry-After=soon", 100),
                stopsAtOnce("a hint is never shortened", "503,Retry-After=61", "RETRY_AFTER_TOO_LONG"),
                stopsAtOnce("a hint past the time limit stops the call", "503,Retry-After=5", "TIME_EXHAUSTED")
                        .policy(p -> p.maxElapsed(ofSeconds(3))));
    }

    private static List<Scenario> timeLimits() {
        return List.of(
                that("the time limit follows virtual time")
                        .policy(p ->
                                p.unlimitedAttempts().maxElapsed(ofHours(1)).backoff(Backoff.fixed(ofMinutes(25))))
                        .source("!io")
                        .attemptsAt(0, 1_500_000, 3_000_000)
                        .events(
                                "0 RETRY#1 io 1500000",
                                "1500000 RETRY#2 io 1500000",
                                "3000000 STOP#3 io TIME_EXHAUSTED")
                        .signals("3000000 !io"),
                that("a call gives up at once rather than wait past its limit")
                        .policy(p -> p.maxElapsed(ofSeconds(1)).backoff(Backoff.fixed(ofMillis(500))))
                        .source("+900 !io")
                        .attemptsAt(0)
                        .events("900 STOP#1 io TIME_EXHAUSTED")
                        .signals("900 !io"),
                stopsAtOnce("no retry starts exactly at the limit", "io", "TIME_EXHAUSTED")
                        .policy(p -> p.maxElapsed(ofMillis(100))),
                that("maxElapsed leaves a running attempt alone")
                        .policy(p -> p.maxElapsed(ofSeconds(1)))
                        .source("+5000 ok .")
                        .attemptsAt(0)
                        .events("5000 SUCCESS#1")
                        .signals("5000 ok", "5000 ."));
    }

    private static List<Scenario> timeouts() {
        return List.of(
                that("a total timeout cancels a source that never answers", TRANSFORMER)
                        .policy(p -> p.totalTimeout(ofSeconds(2)))
                        .source("")
                        .attemptsAt(0)
                        .cancelsSourceAt(2000)
                        .events("2000 STOP#1 TimeoutException TIME_EXHAUSTED")
                        .signals("2000 !TimeoutException"),
                that("a total timeout has the last failure as its cause", TRANSFORMER)
                        .policy(p -> p.totalTimeout(ofSeconds(2)))
                        .source("!io", "")
                        .attemptsAt(0, 100)
                        .cancelsSourceAt(2000)
                        .events("0 RETRY#1 io 100", "2000 STOP#2 TimeoutException<io TIME_EXHAUSTED")
                        .signals("2000 !TimeoutException<io"),
                that("a hanging attempt times out and the next one answers", TRANSFORMER)
                        .policy(p -> p.attemptTimeout(ofMillis(200)))
                        .source("", "+199 ok .")
                        .attemptsAt(0, 300)
                        .cancelsSourceAt(200)
                        .events("200 RETRY#1 TimeoutException 100", "499 SUCCESS#2")
                        .signals("499 ok", "499 ."),
                that("an attempt's timeout does not run during the wait", TRANSFORMER)
                        .policy(p -> p.attemptTimeout(ofMillis(50)))
                        .source("+10 !io", "+49 ok .")
                        .attemptsAt(0, 110)
                        .events("10 RETRY#1 io 100", "159 SUCCESS#2")
                        .signals("159 ok", "159 ."),
                that("an attempt's timeout is cut to the time that the call has left", TRANSFORMER)
                        .policy(p -> p.attemptTimeout(ofMillis(200)).totalTimeout(ofMillis(350)))
                        .source("")
                        .attemptsAt(0, 300)
                        .cancelsSourceAt(200, 350)
                        .events(
                                "200 RETRY#1 TimeoutException 100",
                                "350 STOP#2 TimeoutException<TimeoutException TIME_EXHAUSTED")
                        .signals("350 !TimeoutException<TimeoutException"),
                that("a write is not repeated after a bare timeout", TRANSFORMER)
                        .policy(p -> p.attemptTimeout(ofMillis(200)).idempotency(Idempotency.NEVER))
                        .source("")
                        .attemptsAt(0)
                        .cancelsSourceAt(200)
                        .events("200 STOP#1 TimeoutException NOT_IDEMPOTENT")
                        .signals("200 !TimeoutException"),
                that("timeouts bound only the time to a stream's first item", TRANSFORMER, STREAM)
                        .policy(p -> p.attemptTimeout(ofMillis(200)).totalTimeout(ofSeconds(1)))
                        .source("+100 a +5000 b .")
                        .attemptsAt(0)
                        .events("5100 SUCCESS#1")
                        .signals("100 a", "5100 b", "5100 ."));
    }

    private static List<Scenario> streams() {
        return List.of(
                that("a transformer retries before the first item, and never after it", TRANSFORMER, STREAM)
                        .source("!io", "a b !io")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 io 100", "100 STOP#2 io ITEM_DELIVERED")
                        .signals("100 a", "100 b", "100 !io"),
                that("STOP never delivers twice", TRANSFORMER, STREAM)
                        .policy(p -> p.afterItem(AfterItem.STOP))
                        .source("a b !io")
                        .attemptsAt(0)
                        .events("0 STOP#1 io ITEM_DELIVERED")
                        .signals("0 a", "0 b", "0 !io"),
                that("retryWhen resubscribes after items", RETRY_WHEN, STREAM)
                        .source("a !io", "a b .")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 io 100")
                        .signals("0 a", "100 a", "100 b", "100 ."),
                that("CONTINUE resubscribes and goes on counting", STREAM)
                        .policy(p ->
                                p.afterItem(AfterItem.CONTINUE).maxAttempts(3).backoff(DOUBLING))
                        .source("a !io")
                        .attemptsAt(0, 100, 300)
                        .events("0 RETRY#1 io 100", "100 RETRY#2 io 200", "300 STOP#3 io ATTEMPTS_EXHAUSTED")
                        .signals("0 a", "100 a", "300 a", "300 !io"),
                that("RESET restarts attempts, backoff and elapsed time", TRANSFORMER, STREAM)
                        .policy(p -> p.afterItem(AfterItem.RESET)
                                .maxAttempts(2)
                                .backoff(DOUBLING)
                                .maxElapsed(ofSeconds(1)))
                        .source("!io", "a +5000 !io", "!io")
                        .attemptsAt(0, 100, 5200)
                        .events("0 RETRY#1 io 100", "5100 RETRY#1 io 100", "5200 STOP#2 io ATTEMPTS_EXHAUSTED")
                        .signals("100 a", "5200 !io"));
    }

    private static List<Scenario> values() {
        return List.of(
                that("an unwanted value is retried", TRANSFORMER, ONE_VALUE)
                        .options((setup, rig) -> setup.retryingOn("pending"::equals))
                        .source("pending .", "!io", "done .")
                        .attemptsAt(0, 100, 200)
                        .events("0 RETRY#1 100", "100 RETRY#2 io 100", "200 SUCCESS#3")
                        .signals("200 done", "200 ."),
                that("the last unwanted value reaches the caller, never an error", TRANSFORMER, ONE_VALUE)
                        .policy(p -> p.maxAttempts(2).wrapFinalError())
                        .options((setup, rig) -> setup.retryingOn(value -> true))
                        .source("first .", "last .")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 100", "100 STOP#2 ATTEMPTS_EXHAUSTED")
                        .signals("100 last", "100 ."),
                that("an unwanted value is kept in case its retry is refused", TRANSFORMER, ONE_VALUE)
                        .policy(p -> p.maxElapsed(ofSeconds(1)))
                        .options((setup, rig) ->
                                setup.retryingOn(value -> true).beforeRetry(event -> rig.script("+900 .")))
                        .source("pending .")
                        .attemptsAt(0)
                        .events("0 RETRY#1 100", "1000 STOP#1 TIME_EXHAUSTED")
                        .signals("1000 pending", "1000 ."),
                that("a test of values does not retry emptiness", TRANSFORMER, ONE_VALUE, MAY_BE_EMPTY)
                        .options((setup, rig) -> setup.retryingOn(value -> true))
                        .source(".")
                        .attemptsAt(0)
                        .events("0 SUCCESS#1")
                        .signals("0 ."),
                that("an empty reply is retried on request", TRANSFORMER, MAY_BE_EMPTY)
                        .options((setup, rig) -> setup.retryOnEmpty())
                        .source(".", "ok .")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 100", "100 SUCCESS#2")
                        .signals("100 ok", "100 ."),
                that("a source that stays empty completes empty", TRANSFORMER, MAY_BE_EMPTY)
                        .policy(p -> p.maxAttempts(2))
                        .options((setup, rig) -> setup.retryOnEmpty())
                        .source(".")
                        .attemptsAt(0, 100)
                        .events("0 RETRY#1 100", "100 STOP#2 ATTEMPTS_EXHAUSTED")
                        .signals("100 ."));
    }

    private static List<Scenario> hooks() {
        return List.of(
                that("the next attempt waits for each beforeRetry in turn")
                        .options((setup, rig) -> setup.beforeRetry(event -> rig.script("token +30 ."))
                                .beforeRetry(event -> rig.script("+5 .")))
                        .source("!io", "ok .")
                        .attemptsAt(0, 135)
                        .events("0 RETRY#1 io 100", "135 SUCCESS#2")
                        .signals("135 ok", "135 ."),
                that("a beforeRetry that fails ends the call with both errors")
                        .options((setup, rig) -> setup.beforeRetry(event -> rig.script("+30 !bug")))
                        .source("!io")
                        .attemptsAt(0)
                        .events("0 RETRY#1 io 100", "130 STOP#1 io CALLBACK_FAILED")
                        .signals("130 !CALLBACK_FAILED(1)<io+bug"),
                that("a beforeRetry that throws ends the call with both errors")
                        .options((setup, rig) -> setup.beforeRetry(event -> broken()))
                        .source("!io")
                        .attemptsAt(0)
                        .events("0 RETRY#1 io 100", "100 STOP#1 io CALLBACK_FAILED")
                        .signals("100 !CALLBACK_FAILED(1)<io+ArithmeticException"),
                that("no retry starts after the limit, however long beforeRetry took")
                        .policy(p -> p.maxElapsed(ofSeconds(1)))
                        .options((setup, rig) -> setup.beforeRetry(event -> rig.script("+2000 .")))
                        .source("!io")
                        .attemptsAt(0)
                        .events("0 RETRY#1 io 100", "2100 STOP#1 io TIME_EXHAUSTED")
                        .signals("2100 !io"),
                that("a total timeout cuts a slow beforeRetry short", TRANSFORMER)
                        .policy(p -> p.totalTimeout(ofSeconds(1)).attemptTimeout(ofMillis(50)))
                        .options((setup, rig) -> setup.beforeRetry(event -> rig.script("+2000 .")))
                        .source("!io")
                        .attemptsAt(0)
                        .events("0 RETRY#1 io 100", "1000 STOP#1 TimeoutException<io TIME_EXHAUSTED")
                        .signals("1000 !TimeoutException<io"));
    }

    private static List<Scenario> faults() {
        return List.of(
                brokenCallback("a rule that throws").policy(p -> p.retryOnly(RetryRule.when(error -> broken()))),
                brokenCallback("a backoff that throws")
                        .policy(p -> p.backoff(Backoff.fullJitter(ofMillis(1), ofMillis(2)))
                                .random(() -> broken())),
                brokenCallback("a budget that throws").policy(p -> p.budget(call -> broken())),
                brokenCallback("a scheduler that rejects the wait")
                        .options((setup, rig) -> setup.scheduler((task, nanos) -> broken()))
                        .events("0 RETRY#1 io 100", "0 STOP#1 io CALLBACK_FAILED"),
                that("a scheduler that rejects the timeout ends the call before it starts", TRANSFORMER)
                        .policy(p -> p.attemptTimeout(ofSeconds(1)))
                        .options((setup, rig) -> setup.scheduler((task, nanos) -> broken()))
                        .source("ok .")
                        .attemptsAt()
                        .events("0 STOP#1 ArithmeticException CALLBACK_FAILED")
                        .signals("0 !CALLBACK_FAILED(1)<ArithmeticException"),
                that("a test of values that throws ends the call", TRANSFORMER, ONE_VALUE)
                        .options((setup, rig) -> setup.retryingOn(value -> broken()))
                        .source("ok .")
                        .attemptsAt(0)
                        .events("0 STOP#1 ArithmeticException CALLBACK_FAILED")
                        .signals("0 !CALLBACK_FAILED(1)<ArithmeticException"));
    }

    private static Scenario retriedAfter(String promise, String failure, long wait) {
        return that(promise)
                .source("!" + failure, "ok .")
                .attemptsAt(0, wait)
                .events("0 RETRY#1 " + failure + " " + wait, wait + " SUCCESS#2")
                .signals(wait + " ok", wait + " .");
    }

    private static Scenario stopsAtOnce(String promise, String failure, String reason) {
        return that(promise)
                .source("!" + failure)
                .attemptsAt(0)
                .events("0 STOP#1 " + failure + " " + reason)
                .signals("0 !" + failure);
    }

    private static Scenario neverRetried(String failure) {
        return stopsAtOnce("no rule retries an error that is " + failure, failure, "NOT_RETRYABLE")
                .policy(p -> p.retryOnly(RetryRule.when(error -> true)));
    }

    private static Scenario brokenCallback(String what) {
        return stopsAtOnce(what + " ends the call with both errors", "io", "CALLBACK_FAILED")
                .signals("0 !CALLBACK_FAILED(1)<io+ArithmeticException");
    }

    @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns, so it fits any lambda.
    private static <T> T broken() {
        throw new ArithmeticException("broken");
    }
}

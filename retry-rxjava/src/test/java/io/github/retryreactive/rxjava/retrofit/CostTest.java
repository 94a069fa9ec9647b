package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.time.Duration.ofMinutes;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Pacer;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.http.Body;
import retrofit2.http.POST;
import retrofit2.http.Tag;

/** Under a pacer that has a {@code maxCost}, a {@code Long} tag is what each attempt costs. */
class CostTest extends Fixture {
    interface Model {
        @POST("completions")
        Single<String> complete(@Body String prompt, @Tag Long tokens);

        @POST("completions")
        Single<String> completeUnboxed(@Body String prompt, @Tag long tokens);
    }

    private final TestScheduler clock = new TestScheduler();
    private Pacer pacer = Pacer.builder().maxCost(1_000, ofMinutes(1)).build();

    private Model model() {
        policy.name("model").pacer(pacer).backoff(Backoff.fixed(Duration.ZERO));
        return retrofit(retry().scheduler(clock).callAdapterFactory(), rxAdapter)
                .create(Model.class);
    }

    private void assertWaitsInLine(int seconds, Single<String> call) {
        TestObserver<String> held = call.test();
        clock.advanceTimeBy(seconds - 1, SECONDS);
        assertThat(pacer.status().waiting()).isOne();
        clock.advanceTimeBy(2, SECONDS);
        held.awaitDone(30, SECONDS).assertResult("sunny");
    }

    @Test
    void aCallWaitsIfItsTagDoesNotFitAndANullTagCostsOne() {
        Model model = model();
        valueOf(model.complete("long", 999L));
        valueOf(model.complete("untagged", null));
        valueOf(model.complete("free", 0L));

        assertWaitsInLine(60, model.complete("short", 1L));
    }

    @Test
    void aPrimitiveLongIsACostToo() {
        Model model = model();
        valueOf(model.completeUnboxed("first", 600));

        assertWaitsInLine(60, model.completeUnboxed("second", 600));
    }

    @Test
    void eachRetryCostsAsMuchAgain() throws InterruptedException {
        server.script(status(408), status(408), OK);

        TestObserver<String> call = model().complete("retried", 400L).test();
        await(() -> {
            clock.triggerActions();
            return pacer.status().waiting() == 1;
        });
        assertThat(server.requests()).hasSize(2);
        await(() -> {
            clock.advanceTimeBy(10, SECONDS);
            return pacer.status().waiting() == 0;
        });

        call.awaitDone(30, SECONDS).assertResult("sunny");
        assertThat(events.get(events.size() - 1).cost()).isEqualTo(1_200);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "1001 | .*'model' could never start.*at most 1000.*maxCost, but was 1001",
                "-1 | cost must be zero or more, but was -1"
            })
    void anImpossibleCostFailsWithoutBeingSentOrCharged(long cost, String message) {
        Model model = model();

        assertThat(errorOf(model.complete("impossible", cost)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageMatching(message);
        assertThat(server.requests()).isEmpty();
        assertThat(valueOf(model.complete("as much as fits", 1_000L))).isEqualTo("sunny");
    }

    /** The bucket gains ten tokens a second. */
    private void report100TokensLeft(String names) {
        server.script(reply(
                200,
                "\"sunny\"",
                names.replace("%s", "limit") + ": 600",
                names.replace("%s", "remaining") + ": 100",
                names.replace("%s", "reset") + ": 50s"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"x-ratelimit-%s-tokens", "anthropic-ratelimit-tokens-%s"})
    void tokenHeadersHoldBackOnlyACallWhoseCostDoesNotFit(String names) {
        report100TokensLeft(names);
        Model model = model();
        valueOf(model.complete("first", 500L));
        valueOf(model.complete("fits", 100L));

        assertWaitsInLine(20, model.complete("fits maxCost, but not the server's bucket", 300L));
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 300, Long.MAX_VALUE})
    void withoutMaxCostTheTagIsLeftToItsOtherUses(long tag) {
        report100TokensLeft("x-ratelimit-%s-tokens");
        pacer = Pacer.adaptive();
        Model model = model();

        assertThat(model.complete("tagged", tag).repeat(2).blockingIterable()).containsExactly("sunny", "sunny");
    }
}

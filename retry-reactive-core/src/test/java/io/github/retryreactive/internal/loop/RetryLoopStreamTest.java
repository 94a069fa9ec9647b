package io.github.retryreactive.internal.loop;

import static io.github.retryreactive.internal.loop.FakeHost.policy;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.CallContext;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RetryLoopStreamTest {
    private static FakeHost streaming(RetryPolicy.Builder policy, long demand) {
        FakeHost host = new FakeHost(policy, true);
        host.streams = true;
        host.run().addDemand(demand);
        return host;
    }

    private static RetryPolicy.Builder continuing() {
        return policy().afterItem(AfterItem.CONTINUE);
    }

    @Test
    void byDefaultNothingIsDeliveredTwice() {
        FakeHost host = streaming(policy(), 5);

        host.failAndWait();
        host.source().emit("a", "b");
        host.source().fail();

        assertThat(host.signals).containsExactly("subscribed", "a", "b", "IOException");
        assertThat(host.events()).containsExactly("RETRY", "ITEM_DELIVERED");
    }

    @Test
    void aNewAttemptIsAskedForWhatIsStillOwed() {
        FakeHost host = streaming(continuing(), 5);
        host.source().emit("a", "b", "c");
        host.failAndWait();
        host.source().emit("d");
        host.source().fail();

        host.addDemand(10);
        host.runTimer();
        host.addDemand(4);

        assertThat(host.sources)
                .extracting(source -> source.requests)
                .containsExactly(List.of(5L), List.of(2L), List.of(11L, 4L));
    }

    @Test
    void unboundedDemandStaysUnbounded() {
        FakeHost host = streaming(continuing(), Long.MAX_VALUE - 1);
        host.source().emit("a");
        host.addDemand(7);

        host.failAndWait();
        host.addDemand(1);

        assertThat(host.source().requests).containsExactly(Long.MAX_VALUE);
    }

    @Test
    void anAttemptIsNeitherAskedNorTimedWhileNothingIsOwed() {
        FakeHost host = streaming(continuing().attemptTimeout(ofSeconds(2)), 1);
        host.source().emit("a");

        host.failAndWait();
        assertThat(host.source().requests).isEmpty();
        assertThat(host.timers).isEmpty();

        host.addDemand(1);
        assertThat(host.timers).hasSize(1);
    }

    @Test
    void aTimeoutBoundsOnlyTheTimeToTheFirstItem() {
        FakeHost host = streaming(policy().totalTimeout(ofSeconds(2)), 5);
        Runnable timeout = host.timers.get(0).work();

        host.source().emit("a");
        assertThat(host.timers).isEmpty();
        timeout.run();
        host.source().emit("b");
        host.source().complete();

        assertThat(host.signals).containsExactly("subscribed", "a", "b", "complete");
        assertThat(host.events()).containsExactly("SUCCESS");
    }

    @Test
    void itemsAfterAnAttemptsTimeoutFailureOrEndAreDiscarded() {
        FakeHost host = streaming(continuing().attemptTimeout(ofSeconds(2)), 5);

        host.runTimer();
        host.source().emit("after timeout");
        host.runTimer();
        host.source().emit("a");
        host.source().fail();
        host.source().emit("after failure");
        host.runTimer();
        host.source().emit("b");
        host.source().complete();
        host.source().emit("after end");

        assertThat(host.signals)
                .containsExactly(
                        "subscribed",
                        "discarded after timeout",
                        "a",
                        "discarded after failure",
                        "b",
                        "complete",
                        "discarded after end");
    }

    @Test
    void aFlowingStreamCanBeCancelled() {
        FakeHost host = streaming(continuing(), 5);
        host.source().emit("a");

        host.cancelCall();
        host.source().fail();

        assertThat(host.source().cancelled).isTrue();
        assertThat(host.events()).containsExactly("CANCEL");
    }

    @Test
    void aCancellationThatRacesTheFirstItemIsNotLost() {
        List<FakeHost> hosts = new ArrayList<>();
        hosts.add(streaming(
                policy().budget(new RetryBudget() {
                    @Override
                    public boolean tryRetry(CallContext call) {
                        return true;
                    }

                    @Override
                    public void onSuccess(CallContext call) {
                        hosts.get(0).cancelCall();
                    }
                }),
                5));

        hosts.get(0).source().emit("a");

        assertThat(hosts.get(0).signals).containsExactly("subscribed", "discarded a");
        assertThat(hosts.get(0).events()).containsExactly("CANCEL");
    }

    @Test
    void onlyAStreamWithoutItemsIsAnEmptyReply() {
        FakeHost host = streaming(policy(), 5);
        host.judge = ValueJudge.retrying(value -> false, value -> Optional.empty(), true);

        host.source().complete();
        host.runTimer();
        host.source().emit("a");
        host.source().complete();

        assertThat(host.events()).containsExactly("RETRY", "SUCCESS");
    }
}

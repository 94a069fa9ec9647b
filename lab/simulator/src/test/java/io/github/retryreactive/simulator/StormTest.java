package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class StormTest {
    /** The default storm at a fortieth of its traffic. */
    private static final String SMALL = "storm --rate 100 --processes 2";

    private static final Output SMALL_STORM = Output.ofSuccessful(SMALL);

    @Test
    void withoutRetriesExactlyTheOutagesCallsFail() {
        assertThat(SMALL_STORM.out())
                .containsPattern(
                        "No retries +\\| +1.00 \\| +1.00x \\| +1.00x \\| +1.00x \\| +75.0% \\| +27 \\| +27 \\| +0 \\|");
    }

    @Test
    void retriesOutlastTheOutageUnlessTheyHaveABudget() {
        assertOnlyTheBudgetRecovers(SMALL_STORM);
    }

    @Test
    @Tag("long")
    void soTheyDoAtFullSize() {
        assertOnlyTheBudgetRecovers(Output.ofSuccessful("storm"));
    }

    private static void assertOnlyTheBudgetRecovers(Output storm) {
        assertThat(storm.figure("3 layers of 3, no wait", "Load at end")).isCloseTo(27, within(1.0));
        assertThat(storm.figure("Retry.backoff", "Load at end")).isCloseTo(4, within(0.2));
        assertThat(storm.cell("Retry.backoff", "Recovery (s)")).isEqualTo("over 80");
        assertThat(storm.figure("Full jitter, 10% budget", "Load in outage")).isBetween(1.09, 1.12);
        assertThat(storm.cell("Full jitter, 10% budget", "Recovery (s)")).isEqualTo("0");
    }

    @Test
    void gatesBringTheLoadBelowNormalAndRecoverLater() {
        assertThat(SMALL_STORM.figure("interactive(), breaker", "Load in outage"))
                .isLessThan(0.05);
        assertThat(SMALL_STORM.figure("interactive(), breaker", "Recovery (s)")).isBetween(1.0, 40.0);
        assertThat(SMALL_STORM.figure("interactive(), throttle", "Load in outage"))
                .isLessThan(1);
    }

    @Test
    void aBlipShowsTheCallsThatOnlyTheBudgetFailed() {
        Output blip = Output.ofSuccessful(SMALL + " --policy budget=ratio:0:1 --backoff fixed:400ms --capacity 1000");
        // 30 calls start in the blip, one retry rescues each, and the two processes can pay for one apiece.
        assertThat(blip.figure("budget=ratio:0:1", "Calls that fail")).isEqualTo(28);
        assertThat(blip.figure("budget=ratio:0:1", "Without its budget")).isZero();
        assertThat(blip.figure("budget=ratio:0:1", "Lost to the budget")).isEqualTo(28);
    }

    @Test
    void everyProcessBringsItsOwnBurst() {
        Output storm = Output.ofSuccessful(SMALL + " --policy budget=ratio:0:3 --vary processes=1,100");
        // 3,000 calls start in the outage.
        assertThat(storm.cell("budget=ratio:0:3, processes=1", "Load in outage"))
                .isEqualTo("1.00x");
        assertThat(storm.cell("budget=ratio:0:3, processes=100", "Load in outage"))
                .isEqualTo("1.10x");
    }

    @Test
    void aServerWhoseQueueIsShorterThanTheTimeoutRecoversFromAnyRetries() {
        Output storm = Output.ofSuccessful(SMALL + " --policy backoff=reactor --vary queue=500ms,2s");
        assertThat(storm.cell("backoff=reactor, queue=500ms", "Load at end")).isEqualTo("1.00x");
        assertThat(storm.cell("backoff=reactor, queue=2s", "Recovery (s)")).isEqualTo("over 80");
    }

    /** Only bounds that hold however slow the machine is: the documented figures need a quiet one. */
    @Tag("long")
    @Test
    void onRealSocketsTheServerCountsMoreRequestsWithoutABudget() {
        Output live = Output.ofSuccessful("storm --live --rate 40 --capacity 1000 --before 0 --outage 1.5s --after 1s"
                + " --timeout 20s --backoff fixed:1ms --policy budget=none --policy budget=ratio:0.1:1");
        assertThat(live.figure("budget=none", "Requests/call"))
                .isLessThanOrEqualTo(4)
                .isGreaterThan(live.figure("budget=ratio:0.1:1", "Requests/call"));
        assertThat(live.figure("budget=ratio:0.1:1", "Requests/call")).isLessThanOrEqualTo(1.11);
        assertThat(live.from("simulated").figure("budget=none", "Load in outage"))
                .isCloseTo(4, within(0.2));
    }

    @Test
    @Tag("realtime")
    void onRealSocketsThePeersStormAndTheBudgetDoesNot() {
        Output live = Output.ofSuccessful("storm --live");
        assertThat(live.figure("Retry.backoff", "Load at end")).isBetween(3.5, 4.5);
        assertThat(live.figure("Resilience4j Retry", "Load at end")).isBetween(3.5, 4.5);
        assertThat(live.figure("10% budget", "Load in outage")).isBetween(1.0, 1.15);
    }
}

package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The {@code hedge} command. */
class HedgingTest {

    @Test
    void aServiceThatSlowsDownFailsEveryShortTimeoutAndDoublesTheLoadOfAHandWrittenHedge() {
        Output slowdown = Output.ofSuccessful("hedge --calls 500 --share 0.1 --delay 25ms")
                .from("has just slowed");

        assertThat(slowdown.figure("attemptTimeout(25ms)", "Failed calls")).isEqualTo(500);
        assertThat(slowdown.figure("Hand-written hedge after 25ms", "Extra requests"))
                .isEqualTo(100);
        assertThat(slowdown.figure("Hedge.after(25ms, 0.1)", "Extra requests")).isBetween(5.0, 14.0);
        assertThat(slowdown.figure("Hedge.after(25ms, 0.1)", "Failed calls")).isZero();
    }

    @Test
    void theSeedAloneDecidesTheOutput() {
        assertThat(Output.ofSuccessful("hedge --calls 100 --seed 7"))
                .isEqualTo(Output.ofSuccessful("hedge --calls 100 --seed 7"))
                .isNotEqualTo(Output.ofSuccessful("hedge --calls 100 --seed 8"));
    }

    @ParameterizedTest
    @CsvSource({"--share 5, share must be", "--calls 0, --calls must be", "--at-once 0, --at-once", "--delay 0, --delay"
    })
    void aBadOptionIsNamed(String option, String complaint) {
        Output output = Output.of("hedge " + option);

        assertThat(output.status()).isEqualTo(2);
        assertThat(output.err()).contains(complaint);
    }
}

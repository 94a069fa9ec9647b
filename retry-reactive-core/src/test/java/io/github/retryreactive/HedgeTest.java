package io.github.retryreactive;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HedgeTest {

    @Test
    void aHedgeDescribesItself() {
        Hedge adaptive = Hedge.adaptive();
        Hedge fixed = Hedge.after(ofMillis(100));

        assertThat(adaptive).hasToString("adaptive(0.05)");
        assertThat(adaptive.isAdaptive()).isTrue();
        assertThat(adaptive.delay()).isEmpty();
        assertThat(fixed).hasToString("after(PT0.1S, 0.05)");
        assertThat(fixed.isAdaptive()).isFalse();
        assertThat(fixed.delay()).contains(ofMillis(100));
        assertThat(Hedge.after(ofMillis(100), 0.2).share()).isEqualTo(0.2);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, -0.1, 5, Double.NaN})
    void aShareMustBeAFraction(double share) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Hedge.adaptive(share))
                .withMessageContaining("share");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Hedge.after(ofMillis(1), share))
                .withMessageContaining("share");
    }

    @Test
    void aDelayMustBePositive() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Hedge.after(Duration.ZERO))
                .withMessageContaining("delay");
    }
}

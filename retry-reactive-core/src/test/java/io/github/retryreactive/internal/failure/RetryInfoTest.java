package io.github.retryreactive.internal.failure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryHint;
import java.time.Duration;
import java.util.Arrays;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** The tests in tests/services check this parser against protobuf's own encoder. */
class RetryInfoTest {
    /** Code 14, and one detail with a delay of 300 s and 5 ns. */
    private static final byte[] STATUS =
            "\010\016\032\063\012\050type.googleapis.com/google.rpc.RetryInfo\022\007\012\005\010\254\002\020\005"
                    .getBytes(ISO_8859_1);

    @Example
    void theDelayIsAMinimum() {
        assertThat(RetryInfo.hintIn(STATUS)).isEqualTo(RetryHint.after(Duration.ofSeconds(300, 5)));
    }

    @Example
    void aStatusThatIsCutShortGivesNoHint() {
        for (int length = 0; length < STATUS.length; length++) {
            assertThat(RetryInfo.hintIn(Arrays.copyOf(STATUS, length))).isNull();
        }
    }

    @Property(seed = "13", tries = 2000)
    void damagedBytesNeverThrowOrAskForMoreThanAMonth(
            @ForAll @IntRange(max = 54) int place, @ForAll byte value, @ForAll @IntRange(min = 1, max = 12) int count) {
        byte[] damaged = STATUS.clone();
        Arrays.fill(damaged, place, Math.min(place + count, damaged.length), value);

        RetryHint hint = RetryInfo.hintIn(damaged);

        if (hint != null) {
            assertThat(hint.delay().orElseThrow()).isBetween(Duration.ZERO, Duration.ofDays(33));
        }
    }
}

package io.github.retryreactive.http;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryHint;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GrpcPushbackTest {
    @ParameterizedTest
    @CsvSource({"0,0", "250,250", "' 250 ',250", "+7,7", "2147483647,2147483647"})
    void anIntegerIsAnExactWait(String value, long millis) {
        assertThat(GrpcPushback.parse(value)).isEqualTo(RetryHint.exactly(ofMillis(millis)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "", "1.5", "soon", "2147483648", "-2147483649", "\u0663"})
    void aNegativeOrUnparseableValueMeansDoNotRetry(String value) {
        assertThat(GrpcPushback.parse(value)).isEqualTo(RetryHint.doNotRetry());
    }
}

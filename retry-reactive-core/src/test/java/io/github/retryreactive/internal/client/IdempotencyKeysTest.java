package io.github.retryreactive.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IdempotencyKeysTest {
    @Test
    void keysAreDistinctRandomUuidsAlsoBetweenClients() {
        Stream<String> keys = Stream.of(new IdempotencyKeys(), new IdempotencyKeys())
                .flatMap(client -> Stream.generate(client::next).limit(100));

        assertThat(keys.map(UUID::fromString))
                .doesNotHaveDuplicates()
                .allMatch(key -> key.version() == 4 && key.variant() == 2);
    }
}

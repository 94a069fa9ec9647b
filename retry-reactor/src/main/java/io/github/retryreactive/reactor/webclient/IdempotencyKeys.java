package io.github.retryreactive.reactor.webclient;

import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.UUID;

/** Makes random UUIDs. {@link UUID#randomUUID()} may read a device for each one, which an event loop must not do. */
final class IdempotencyKeys {
    private final SecureRandom random = seededOnce();

    private static SecureRandom seededOnce() {
        try {
            SecureRandom random = SecureRandom.getInstance("DRBG");
            random.nextLong(); // The first use reads the seed.
            return random;
        } catch (NoSuchAlgorithmException restrictedProviders) {
            return new SecureRandom();
        }
    }

    String next() {
        long version4 = (random.nextLong() & ~0xF000L) | 0x4000L;
        long ietfVariant = (random.nextLong() >>> 2) | Long.MIN_VALUE;
        return new UUID(version4, ietfVariant).toString();
    }
}

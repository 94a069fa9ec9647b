package io.github.retryreactive.internal.client;

import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.UUID;

/** Makes random UUIDs. {@link UUID#randomUUID()} may read a device for each one, which an event loop must not do. */
public final class IdempotencyKeys {
    private final SecureRandom random = seededOnce();

    /** Reads a seed, which may block: make one for each client, not for each call. */
    public IdempotencyKeys() {}

    private static SecureRandom seededOnce() {
        try {
            SecureRandom random = SecureRandom.getInstance("DRBG");
            random.nextLong(); // The first use reads the seed.
            return random;
        } catch (NoSuchAlgorithmException restrictedProviders) {
            return new SecureRandom();
        }
    }

    /** Returns a new key. Thread-safe. */
    public String next() {
        long version4 = (random.nextLong() & ~0xF000L) | 0x4000L;
        long ietfVariant = (random.nextLong() >>> 2) | Long.MIN_VALUE;
        return new UUID(version4, ietfVariant).toString();
    }
}

package io.github.retryreactive;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.Require;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;

/**
 * The times at which one member of a fleet runs a periodic job: once a period, at an offset that is fixed by its key.
 * The fleet's work is spread evenly, and a restart keeps its slot. {@code ReactorTicks} and {@code RxTicks} turn a
 * schedule into a stream.
 *
 * <p>Those streams follow the wall clock:
 *
 * <ul>
 *   <li>A slot that passed while the process was down is not made up.
 *   <li>If the device sleeps or the clock is set forward, one tick comes within a minute, for the latest slot that was
 *       missed.
 *   <li>If the clock is set back, no slot is repeated. The exception is a clock that goes back to more than a period
 *       before the last slot, which the ticks then follow.
 * </ul>
 *
 * <p>Immutable. All times are whole milliseconds, on UTC's time line: a period of a day ignores daylight saving.
 */
public final class KeyedSchedule {
    private static final Duration LONGEST_PERIOD = Duration.ofDays(36_500);

    private final String key;
    private final long period;
    private final long offset;
    private final long origin;

    private KeyedSchedule(String key, long period, Duration offset, long origin) {
        this.key = key;
        this.period = period;
        this.offset = offset.toMillis();
        this.origin = origin;
    }

    /**
     * Returns a schedule whose slot lies anywhere in the period.
     *
     * @param period whole milliseconds, from 1 ms to 100 years
     * @param key names this host or device; add the job's name to give its jobs different slots
     */
    public static KeyedSchedule every(Duration period, String key) {
        Require.positive(period, "period");
        Require.that(period.compareTo(LONGEST_PERIOD) <= 0, "period", "at most 100 years", period);
        Require.that(period.toNanos() % 1_000_000 == 0, "period", "whole milliseconds", period);
        return new KeyedSchedule(key, period.toMillis(), offset(key, period), 0);
    }

    /**
     * Returns a key's place in a window: whole milliseconds in [0, window), or zero if the window is under a
     * millisecond. Keys are spread evenly however alike they are, and the result is the same on every JVM and in every
     * release.
     *
     * <p>It is {@code floor(hash * windowMillis / 2^64)}, where the unsigned hash is 64-bit FNV-1a of the key's UTF-8
     * bytes, put through SplitMix64's finalizer.
     */
    public static Duration offset(String key, Duration window) {
        long millis = Nanos.of(Require.notNegative(window, "window")) / 1_000_000;
        BigInteger hash = new BigInteger(Long.toUnsignedString(hashOf(Require.nonNull(key, "key"))));
        return Duration.ofMillis(
                hash.multiply(BigInteger.valueOf(millis)).shiftRight(64).longValue());
    }

    /** Never change this: it would move every slot of every user. Not a MessageDigest, whose first use reads files. */
    private static long hashOf(String key) {
        long hash = 0xcbf29ce484222325L;
        for (byte octet : key.getBytes(StandardCharsets.UTF_8)) {
            hash = (hash ^ (octet & 0xff)) * 0x100000001b3L;
        }
        // FNV alone leaves keys that differ in their last character side by side.
        hash = (hash ^ (hash >>> 30)) * 0xbf58476d1ce4e5b9L;
        hash = (hash ^ (hash >>> 27)) * 0x94d049bb133111ebL;
        return hash ^ (hash >>> 31);
    }

    /**
     * Returns this schedule with its slot in the first part of each period.
     *
     * @param window at most the period
     */
    public KeyedSchedule within(Duration window) {
        Duration narrowed = offset(key, window);
        Require.that(window.compareTo(period()) <= 0, "window", "at most the period of " + period(), window);
        return new KeyedSchedule(key, period, narrowed, origin);
    }

    /**
     * Returns this schedule with its periods counted from an instant, past or future. By default they are counted from
     * the epoch, so hours start on the hour and days at midnight UTC.
     */
    public KeyedSchedule alignedTo(Instant periodStart) {
        return new KeyedSchedule(
                key,
                period,
                offset(),
                Require.nonNull(periodStart, "periodStart").toEpochMilli());
    }

    /** Returns the time from one slot to the next. */
    public Duration period() {
        return Duration.ofMillis(period);
    }

    /** Returns how long after the start of each period the slot comes. */
    public Duration offset() {
        return Duration.ofMillis(offset);
    }

    /** Returns the first slot that is later than an instant. */
    public Instant nextAfter(Instant time) {
        long millis = Require.nonNull(time, "time").toEpochMilli();
        long sinceLastSlot = Math.floorMod(millis - origin - offset, period);
        return Instant.ofEpochMilli(millis).plusMillis(period - sinceLastSlot);
    }

    @Override
    public String toString() {
        return "every " + period() + " at " + offset() + " from " + Instant.ofEpochMilli(origin);
    }
}

package io.github.retryreactive.internal.failure;

import io.github.retryreactive.RetryHint;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds {@code google.rpc.RetryInfo} in an encoded {@code google.rpc.Status}. It reads the wire format itself, because
 * a gRPC client need not have those generated classes, or protobuf at all.
 */
final class RetryInfo {
    private static final int STATUS_DETAILS = 3;
    private static final int ANY_TYPE_URL = 1;
    private static final int ANY_VALUE = 2;
    private static final int RETRY_DELAY = 1;
    private static final int DURATION_SECONDS = 1;
    private static final int DURATION_NANOS = 2;

    /** No quota lasts longer than a month, so a longer delay is a mistake. */
    private static final long MOST_SECONDS = 32 * 86_400;

    private RetryInfo() {}

    /** Returns null if the status has no RetryInfo, or a malformed one. */
    static @Nullable RetryHint hintIn(byte[] status) {
        for (Field detail : fields(status, STATUS_DETAILS)) {
            String type = new String(last(detail.bytes, ANY_TYPE_URL).bytes, StandardCharsets.UTF_8);
            if (type.endsWith("/google.rpc.RetryInfo")) {
                byte[] delay = last(last(detail.bytes, ANY_VALUE).bytes, RETRY_DELAY).bytes;
                long seconds = last(delay, DURATION_SECONDS).number;
                long nanos = last(delay, DURATION_NANOS).number;
                boolean sane = seconds >= 0 && seconds <= MOST_SECONDS && nanos >= 0 && nanos < 1_000_000_000;
                return sane ? RetryHint.after(Duration.ofSeconds(seconds, nanos)) : null;
            }
        }
        return null;
    }

    /** As in protobuf, the last occurrence of a field wins, and a missing field is zero or empty. */
    private static Field last(byte[] message, int fieldNumber) {
        List<Field> all = fields(message, fieldNumber);
        return all.isEmpty() ? new Field(0, new byte[0]) : all.get(all.size() - 1);
    }

    /** Stops at the first field that is cut short, or has a wire type that these messages do not use. */
    private static List<Field> fields(byte[] message, int fieldNumber) {
        List<Field> found = new ArrayList<>();
        Cursor in = new Cursor(message);
        while (in.position < message.length) {
            long tag = in.varint();
            long number = in.varint();
            long length = (tag & 7) == 0 ? 0 : (tag & 7) == 2 ? number : -1;
            if (length < 0 || length > message.length - in.position) {
                break;
            }
            int start = in.position;
            in.position += (int) length;
            if (tag >>> 3 == fieldNumber) {
                found.add(new Field(number, Arrays.copyOfRange(message, start, in.position)));
            }
        }
        return found;
    }

    private static final class Field {
        final long number;
        final byte[] bytes;

        Field(long number, byte[] bytes) {
            this.number = number;
            this.bytes = bytes;
        }
    }

    private static final class Cursor {
        private final byte[] bytes;
        int position;

        Cursor(byte[] bytes) {
            this.bytes = bytes;
        }

        /** Moves past the end if the number is cut short or too long. */
        long varint() {
            long value = 0;
            for (int shift = 0; shift < Long.SIZE && position < bytes.length; shift += 7) {
                byte next = bytes[position++];
                value |= (next & 0x7FL) << shift;
                if (next >= 0) {
                    return value;
                }
            }
            position = bytes.length + 1;
            return 0;
        }
    }
}

package io.github.retryreactive.reactor.webclient;

import java.io.ByteArrayOutputStream;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferLimitException;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;

/**
 * Holds back the bytes of a server-sent event until its closing blank line has come. Spring's reader would take the end
 * of the body for that line, and deliver half an event with a whole one's id.
 */
final class WholeEvents {
    private final ByteArrayOutputStream held = new ByteArrayOutputStream();
    private final int limit;
    private boolean lineIsBlank = true;

    /** @param limit the most bytes to hold, or a negative number for no limit */
    WholeEvents(int limit) {
        this.limit = limit;
    }

    /** Returns the events that a chunk of the body completes, which may be none. */
    DataBuffer completedBy(byte[] chunk) {
        if (limit >= 0 && held.size() > limit) {
            throw new DataBufferLimitException("A server-sent event exceeds the codec's limit of " + limit + " bytes");
        }
        int end = endOfLastEvent(chunk);
        byte[] whole = {};
        if (end > 0) {
            held.write(chunk, 0, end);
            whole = held.toByteArray();
            held.reset();
        }
        held.write(chunk, end, chunk.length - end);
        return DefaultDataBufferFactory.sharedInstance.wrap(whole);
    }

    private int endOfLastEvent(byte[] chunk) {
        int end = 0;
        for (int i = 0; i < chunk.length; i++) {
            if (chunk[i] == '\n') {
                end = lineIsBlank ? i + 1 : end;
                lineIsBlank = true;
            } else if (chunk[i] != '\r') {
                lineIsBlank = false;
            }
        }
        return end;
    }
}

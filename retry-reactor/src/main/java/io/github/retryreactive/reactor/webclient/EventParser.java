package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBufferLimitException;

/**
 * Splits one connection's bytes into server-sent events, as the WHATWG standard says.
 *
 * <p>Spring's reader will not do for a stream that resumes. It takes the end of a cut body for the end of an event, and
 * so delivers half an event with a whole one's id. It also misreads a byte order mark, a field without a colon and a
 * line that ends in a bare CR.
 */
final class EventParser {
    private static final Pattern MILLISECONDS = Pattern.compile("[0-9]{1,18}");

    /** The fields of one event, which are null where it had none. */
    static final class Fields {
        @Nullable
        String id;

        @Nullable
        String name;

        @Nullable
        Duration retry;

        final List<String> data = new ArrayList<>();
        final List<String> comments = new ArrayList<>();
    }

    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private final int limit;
    private final Consumer<Duration> onRetryField;
    private Fields event = new Fields();
    private long eventSize;
    private boolean firstLine = true;
    private boolean afterCarriageReturn;

    /**
     * @param limit the most bytes in one event, or a negative number for no limit
     * @param onRetryField gets the server's reconnection time, which counts even if its event is cut short
     */
    EventParser(int limit, Consumer<Duration> onRetryField) {
        this.limit = limit;
        this.onRetryField = onRetryField;
    }

    /** Returns the events that a chunk of the body completes. It stops at one that is too large. */
    List<Fields> parse(byte[] chunk) {
        List<Fields> complete = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < chunk.length && !isOverLimit(); i++) {
            byte octet = chunk[i];
            if (octet == '\r' || octet == '\n') {
                if (octet == '\r' || !afterCarriageReturn) {
                    line.write(chunk, start, i - start);
                    endLine(complete);
                }
                start = i + 1;
            } else {
                eventSize++;
            }
            afterCarriageReturn = octet == '\r';
        }
        line.write(chunk, start, chunk.length - start);
        return complete;
    }

    /** Apart from {@link #parse}, so that the events before the large one are still delivered. */
    @Nullable
    DataBufferLimitException limitError() {
        return isOverLimit()
                ? new DataBufferLimitException("A server-sent event exceeds the codec's limit of " + limit + " bytes")
                : null;
    }

    private boolean isOverLimit() {
        return limit >= 0 && eventSize > limit;
    }

    private void endLine(List<Fields> complete) {
        String text = line.toString(UTF_8);
        line.reset();
        if (firstLine && text.startsWith("\uFEFF")) {
            text = text.substring(1);
        }
        firstLine = false;
        if (!text.isEmpty()) {
            readField(text);
            return;
        }
        if (!event.data.isEmpty() || event.name != null || event.id != null) {
            complete.add(event);
        }
        event = new Fields();
        eventSize = 0;
    }

    private void readField(String text) {
        int colon = text.indexOf(':');
        String value = colon < 0 ? "" : text.substring(text.startsWith(" ", colon + 1) ? colon + 2 : colon + 1);
        switch (colon < 0 ? text : text.substring(0, colon)) {
            case "" -> event.comments.add(value.trim());
            case "data" -> event.data.add(value);
            case "event" -> event.name = value;
            case "id" -> event.id = value.indexOf('\0') < 0 ? value : event.id;
            case "retry" -> {
                if (MILLISECONDS.matcher(value).matches()) {
                    event.retry = Duration.ofMillis(Long.parseLong(value));
                    onRetryField.accept(event.retry);
                }
            }
            default -> {} // The standard ignores other fields.
        }
    }
}

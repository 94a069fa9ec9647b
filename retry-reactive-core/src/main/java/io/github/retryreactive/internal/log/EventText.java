package io.github.retryreactive.internal.log;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.internal.failure.Causes;
import java.util.Locale;
import java.util.regex.Pattern;

/** Writes an event as one line that is safe to log, whatever a server put into the error's message. */
public final class EventText {
    private static final int LONGEST_MESSAGE = 200;

    /** To the end of the message, since nothing marks where a query with unescaped spaces stops. */
    private static final Pattern QUERY = Pattern.compile("\\?\\S.*", Pattern.DOTALL);

    /** Some services, such as Telegram's, put the token in the path. */
    private static final Pattern PATH = Pattern.compile("(://[^/?\\s]*)/\\S.*", Pattern.DOTALL);

    private static final Pattern CREDENTIALS = Pattern.compile("(?<=//)[^/\\s]*@");

    /** How HTTP clients begin to quote a header that they could not write or parse. */
    private static final Pattern HEADER = Pattern.compile(
            "((?:header|value|input string|mime type|media type|content-length|authorization|bearer|cookie)s?)\\b.*",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private EventText() {}

    public static String of(RetryEvent event) {
        String attempt = "attempt " + event.attempt()
                + event.target().map(name -> " on " + escape(name)).orElse("");
        String what = switch (event.type()) {
            case RETRY ->
                attempt
                        + (event.failure().isPresent()
                                ? " failed, retrying in "
                                : " had no result yet, asking again in ")
                        + event.delay().toMillis() + " ms";
            case REFRESH -> attempt + " failed, starting a refresh";
            case STOP ->
                "stopped at " + attempt + ", "
                        + event.stopReason().map(Enum::name).orElse("");
            case SUCCESS -> attempt + " succeeded" + (event.wonByHedge() ? ", as a hedge" : "");
            case CANCEL -> "cancelled at " + attempt;
            case HEDGE -> attempt + " starts as a hedge, after " + event.delay().toMillis() + " ms";
            case QUEUED -> "attempt " + (event.attempt() + 1) + " waits in the pacer's line";
            case DEQUEUED ->
                "attempt " + (event.attempt() + 1) + " waited " + event.delay().toMillis() + " ms for its turn";
        };
        String status = event.status().isPresent() ? ": HTTP " + event.status().getAsInt() : "";
        String failure = event.failure().map(error -> ": " + of(error)).orElse("");
        String pacer = event.pacerStatus().map(snapshot -> ": " + snapshot).orElse("");
        String waited = event.waited().isZero() ? "" : ", " + event.waited().toMillis() + " of them in line";
        return about(
                event.policyName(),
                what + " (" + event.elapsed().toMillis() + " ms elapsed" + waited + ")" + pacer + status + failure
                        + event.explanation().map(text -> ". " + escape(text)).orElse(""));
    }

    public static String about(String policyName, String text) {
        return "[" + escape(policyName) + "] " + text;
    }

    public static String of(Throwable error) {
        Throwable root = Causes.find(error, link -> link.getCause() == null);
        String message = error.getMessage();
        return error.getClass().getName()
                + (message == null ? "" : ": " + escape(redact(message)))
                + (root == null || root == error
                        ? ""
                        : ", caused by " + root.getClass().getName());
    }

    private static String redact(String message) {
        // Credentials go before the cut, which could part them from the @ that marks them.
        String text = CREDENTIALS.matcher(message).replaceAll("");
        if (text.length() > LONGEST_MESSAGE) {
            text = text.substring(0, LONGEST_MESSAGE) + "...";
        }
        text = PATH.matcher(text).replaceFirst("$1/...");
        return HEADER.matcher(QUERY.matcher(text).replaceFirst("?...")).replaceFirst("$1...");
    }

    public static String escape(String text) {
        StringBuilder escaped = new StringBuilder();
        text.codePoints().forEach(character -> {
            switch (Character.getType(character)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR ->
                    escaped.append(character == '\n' ? "\\n" : String.format(Locale.ROOT, "\\u%04x", character));
                default -> escaped.appendCodePoint(character);
            }
        });
        return escaped.toString();
    }
}

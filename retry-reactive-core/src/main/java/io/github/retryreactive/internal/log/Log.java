package io.github.retryreactive.internal.log;

import io.github.retryreactive.internal.Fatal;
import java.util.logging.Formatter;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** The library's own logging, through {@code java.util.logging}: the one API that both the JVM and Android have. */
public final class Log {
    private static final Logger LOGGER = Logger.getLogger("io.github.retryreactive");

    private Log() {}

    public static void info(String line) {
        LOGGER.logp(Level.INFO, null, null, line);
    }

    public static void warn(String line) {
        try {
            LOGGER.logp(Level.WARNING, null, null, line);
        } catch (Throwable unloggable) {
            // A broken log must not change a call's outcome, and there is nowhere else to say so.
        }
    }

    /** Reports an error from a callback whose failure must not change the call's outcome. */
    public static void ignored(String callback, Throwable error) {
        try {
            LOGGER.warning(() -> callback + " threw, and was ignored: " + EventText.of(error) + origin(error));
        } catch (Throwable unloggable) {
            // The log itself may be what failed, and there is nowhere else to say so.
        }
    }

    /** Runs the user's cleanup, whose failure must not keep a slot or hold back a result. */
    public static void guarded(String cleanup, Runnable task) {
        try {
            task.run();
        } catch (Throwable error) {
            Fatal.rethrow(error);
            ignored(cleanup, error);
        }
    }

    private static String origin(Throwable error) {
        StackTraceElement[] trace = error.getStackTrace();
        return trace.length == 0 ? "" : " at " + trace[0];
    }

    /** Handlers and time zones load from disk on first use, which would otherwise happen on an event loop. */
    public static void prepare() {
        for (Logger logger = LOGGER; logger != null; logger = logger.getParent()) {
            for (Handler handler : logger.getHandlers()) {
                Formatter formatter = handler.getFormatter();
                if (formatter != null) {
                    formatter.format(new LogRecord(Level.INFO, ""));
                }
            }
        }
    }
}

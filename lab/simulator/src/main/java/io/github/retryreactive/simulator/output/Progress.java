package io.github.retryreactive.simulator.output;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** One line that rewrites itself on a terminal. Short runs never show it. */
public final class Progress implements AutoCloseable {
    private static final long QUIET = Duration.ofSeconds(1).toNanos();
    private static final long REFRESH = Duration.ofMillis(200).toNanos();
    private static final int WIDTH = 79;
    private static final String ERASE_LINE = "\r\033[K";

    private final PrintWriter terminal;
    private final LongSupplier clock;
    private long nextAt;
    private boolean shown;

    public Progress(PrintWriter terminal, LongSupplier clock) {
        this.terminal = terminal;
        this.clock = clock;
        this.nextAt = clock.getAsLong() + QUIET;
    }

    public void show(Supplier<String> status) {
        long now = clock.getAsLong();
        if (now - nextAt >= 0) {
            nextAt = now + REFRESH;
            shown = true;
            String line = Text.oneLine(status.get());
            write(line.substring(0, Math.min(line.length(), WIDTH)));
        }
    }

    @Override
    public void close() {
        if (shown) {
            write("");
        }
    }

    private void write(String line) {
        terminal.print(ERASE_LINE + line);
        terminal.flush();
    }
}

package io.github.retryreactive.simulator.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ProgressTest {
    @Test
    void showsAfterASecondAtMostFiveTimesASecondAndErasesItself() {
        StringWriter terminal = new StringWriter();
        AtomicLong millis = new AtomicLong();
        try (Progress progress = new Progress(new PrintWriter(terminal), () -> millis.get() * 1_000_000)) {
            while (millis.addAndGet(100) <= 1_300) {
                progress.show(() -> "at\n" + millis);
            }
        }
        assertThat(terminal).hasToString("\r\033[Kat 1000\r\033[Kat 1200\r\033[K");
    }
}

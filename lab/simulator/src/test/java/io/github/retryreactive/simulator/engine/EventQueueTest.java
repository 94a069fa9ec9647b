package io.github.retryreactive.simulator.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class EventQueueTest {
    private final EventQueue events = new EventQueue();
    private final Random random = new Random(7);
    private final List<Long> dueTimes = new ArrayList<>();

    @Test
    void everyEventRunsOnceAtItsTimeAndInOrder() {
        for (int i = 0; i < 1_000; i++) {
            scheduleChainOf(5);
        }
        events.drain();
        assertThat(dueTimes).hasSize(5_000).isSorted();
    }

    private void scheduleChainOf(int length) {
        long delay = random.nextInt(300);
        long due = events.now() + delay;
        events.after(delay, () -> {
            assertThat(events.now()).isEqualTo(due);
            dueTimes.add(due);
            if (length > 1) {
                scheduleChainOf(length - 1);
            }
        });
    }
}

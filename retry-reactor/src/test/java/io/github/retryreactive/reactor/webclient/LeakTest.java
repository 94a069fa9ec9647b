package io.github.retryreactive.reactor.webclient;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ResourceLeakDetector;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import reactor.test.scheduler.VirtualTimeScheduler;

/** Fails a test that leaves one of Netty's buffers unreleased. */
abstract class LeakTest extends SocketTest {
    private static final ResourceLeakDetector.Level USUAL_LEVEL = ResourceLeakDetector.getLevel();
    private static final List<String> LEAKS = new CopyOnWriteArrayList<>();

    final VirtualTimeScheduler time = VirtualTimeScheduler.create();

    @BeforeAll
    static void detectEveryLeak() {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        ByteBufUtil.setLeakListener((type, records) -> {
            // Only a buffer from this class's tests has numbered records: other levels keep none.
            if (records.contains("#1:")) {
                LEAKS.add(records);
            }
        });
    }

    @AfterAll
    static void nothingLeaked() {
        System.gc();
        ByteBufAllocator.DEFAULT.buffer().release(); // Leaks are reported at the next allocation.
        ResourceLeakDetector.setLevel(USUAL_LEVEL);
        ByteBufUtil.setLeakListener(null);
        assertThat(LEAKS).isEmpty();
    }

    /** The detector depends on the collector; the allocator's own count does not. */
    @AfterEach
    void everyBufferIsReleased() throws Exception {
        closeResources();
        await(() -> bytesHeld() == 0);
    }

    long bytesHeld() {
        return allocator.metric().usedHeapMemory() + allocator.metric().usedDirectMemory();
    }
}

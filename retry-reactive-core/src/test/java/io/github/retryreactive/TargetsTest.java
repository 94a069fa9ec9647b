package io.github.retryreactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TargetsTest {
    @Test
    void aBadListIsRefusedWithItsCause() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Targets.spread(List.of()))
                .withMessage("targets must be a list of at least one, but was empty");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Targets.inOrder(Arrays.asList("a", null)))
                .withMessageContaining("without a null");
        assertThatNullPointerException()
                .isThrownBy(() -> Targets.spread(() -> null).current())
                .withMessage("The supplier of targets returned null");
    }

    @Test
    void aFixedListIsCopiedAndEqualTargetsCountOnce() {
        List<String> given = new ArrayList<>(List.of("b", "a", "b"));
        Targets<String> targets = Targets.inOrder(given);
        given.clear();

        assertThat(targets.current()).containsExactly("b", "a");
    }

    @Test
    void theCurrentListIsTheSameObjectUntilItChanges() {
        List<String> listed = new ArrayList<>(List.of("a"));
        Targets<String> targets = Targets.spread(() -> listed);
        List<String> before = targets.current();

        assertThat(targets.current()).isSameAs(before);
        listed.set(0, "b");
        assertThat(targets.current()).containsExactly("b");
        assertThat(before).containsExactly("a");
    }

    @Test
    void anImmutableListIsComparedOnlyOnceAfterItIsRefreshed() {
        AtomicInteger comparisons = new AtomicInteger();
        record Pod(AtomicInteger comparisons) {
            @Override
            public boolean equals(Object other) {
                return comparisons.incrementAndGet() > 0 && other instanceof Pod;
            }

            @Override
            public int hashCode() {
                return 0;
            }
        }
        AtomicReference<List<Pod>> listed = new AtomicReference<>(List.of(new Pod(comparisons)));
        Targets<Pod> targets = Targets.spread(listed::get);
        List<Pod> before = targets.current();

        listed.set(List.of(new Pod(comparisons)));

        assertThat(Stream.generate(targets::current).limit(10)).allMatch(now -> now.equals(before));
        assertThat(comparisons).hasValue(1);
    }

    @Test
    void aNameShowsNoSecret() {
        Targets<Object> targets = Targets.inOrder(List.of(
                Map.of("key", "secret"),
                URI.create("redis://me:secret@cache:6379/0?key=secret"),
                TimeUnit.DAYS,
                7,
                List.of("secret")));

        assertThat(targets.status())
                .extracting(Targets.Status::name)
                .containsExactly("#1", "redis://cache:6379/0", "DAYS", "7", "#2");
        assertThat(targets.toString())
                .startsWith("inOrder[#1: healthy, 0 in flight")
                .doesNotContain("secret");
    }
}

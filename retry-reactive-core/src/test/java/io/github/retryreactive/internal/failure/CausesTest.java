package io.github.retryreactive.internal.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CausesTest {
    private static List<Throwable> chain(int length) {
        List<Throwable> links =
                Stream.<Throwable>generate(Exception::new).limit(length).toList();
        for (int i = 1; i < length; i++) {
            links.get(i - 1).initCause(links.get(i));
        }
        return links;
    }

    @Test
    void aChainIsWalkedFromTheOutsideIn() {
        List<Throwable> links = chain(100);

        assertThat(Causes.of(links.get(0))).containsExactlyElementsOf(links);
        assertThat(Causes.find(links.get(0), link -> link != links.get(0))).isSameAs(links.get(1));
        assertThat(Causes.find(links.get(0), link -> false)).isNull();
    }

    @Test
    void aWalkSeesEveryLinkAndEndsWhereverTheChainLoops() {
        for (int length = 2; length < 12; length++) {
            for (int target = 0; target < length - 1; target++) {
                List<Throwable> links = chain(length);
                links.get(length - 1).initCause(links.get(target));
                List<Throwable> seen = new ArrayList<>();

                Causes.find(links.get(0), link -> seen.add(link) && seen.size() == 100);

                assertThat(seen).containsAll(links).hasSizeLessThanOrEqualTo(3 * length);
            }
        }
    }

    @Test
    void thereIsNothingAfterTheRootCause() {
        Iterator<Throwable> walk = Causes.of(new Exception()).iterator();
        walk.next();

        assertThatThrownBy(walk::next).isInstanceOf(NoSuchElementException.class);
    }
}

package io.github.retryreactive.internal.failure;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import org.junit.jupiter.api.Test;

class GivenUpTest {
    private static final class EqualError extends Exception {
        private static final long serialVersionUID = 1L;

        @Override
        public boolean equals(Object other) {
            return other instanceof EqualError;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    @Test
    void onlyTheVeryErrorIsMarkedAndItIsNotModified() {
        Throwable error = new EqualError();

        GivenUp.add(error);

        assertThat(GivenUp.contains(error)).isTrue();
        assertThat(GivenUp.contains(new EqualError())).isFalse();
        assertThat(GivenUp.contains(new Exception(error))).isFalse();
        assertThat(error).hasNoCause().hasNoSuppressedExceptions();
    }

    @Test
    void aMarkDoesNotKeepItsErrorAliveAndOutlivesCollectionsWhileTheErrorDoes() {
        Throwable kept = new Exception();
        GivenUp.add(kept);
        WeakReference<Throwable> dropped = markedAndDropped();

        for (int i = 0; i < 10 && dropped.get() != null; i++) {
            System.gc();
        }
        GivenUp.add(new Exception());

        assertThat(dropped.get()).isNull();
        assertThat(GivenUp.contains(kept)).isTrue();
    }

    private static WeakReference<Throwable> markedAndDropped() {
        Throwable error = new Exception();
        GivenUp.add(error);
        return new WeakReference<>(error);
    }
}

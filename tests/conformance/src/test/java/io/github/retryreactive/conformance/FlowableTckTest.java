package io.github.retryreactive.conformance;

/** Public, because TestNG runs it. */
public class FlowableTckTest extends StreamTck {
    public FlowableTckTest() {
        super(Surface.FLOWABLE_TRANSFORMER);
    }
}

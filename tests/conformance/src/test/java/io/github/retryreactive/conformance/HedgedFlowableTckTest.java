package io.github.retryreactive.conformance;

/** Public, because TestNG runs it. */
public class HedgedFlowableTckTest extends HedgedStreamTck {
    public HedgedFlowableTckTest() {
        super(Surface.FLOWABLE_TRANSFORMER);
    }
}

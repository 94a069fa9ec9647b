package io.github.retryreactive.conformance;

/** Public, because TestNG runs it. */
public class HedgedFluxTckTest extends HedgedStreamTck {
    public HedgedFluxTckTest() {
        super(Surface.FLUX_TRANSFORMER);
    }
}

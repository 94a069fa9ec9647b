package io.github.retryreactive.conformance;

/** Public, because TestNG runs it. */
public class FluxTckTest extends StreamTck {
    public FluxTckTest() {
        super(Surface.FLUX_TRANSFORMER);
    }
}

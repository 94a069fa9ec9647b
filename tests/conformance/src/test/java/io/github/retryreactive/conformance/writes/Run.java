package io.github.retryreactive.conformance.writes;

import java.util.concurrent.atomic.AtomicInteger;
import reactor.core.publisher.Mono;

/**
 * What one pipeline did.
 *
 * @param mostStartsInVain the most starts of its requests without a success between them
 */
record Run(Pipeline pipeline, int starts, int mostStartsInVain, boolean succeeded) {
    static Mono<Run> of(long seed, Library library) {
        Pipeline pipeline = Pipeline.of(seed, library.hasContext());
        AtomicInteger starts = new AtomicInteger();
        AtomicInteger inVain = new AtomicInteger();
        AtomicInteger mostInVain = new AtomicInteger();
        Runnable onRun = () -> {
            starts.incrementAndGet();
            mostInVain.accumulateAndGet(inVain.incrementAndGet(), Math::max);
        };
        return Mono.from(library.build(pipeline, onRun, () -> inVain.set(0)))
                .hasElement()
                .onErrorReturn(false)
                .map(succeeded -> new Run(pipeline, starts.get(), mostInVain.get(), succeeded));
    }

    boolean repeatedAWrite(MoodyService service) {
        return pipeline.steps().stream().anyMatch(step -> step.isPost() && service.executions(step.path()) > 1);
    }

    /**
     * A layer can retry only until one below it has tried and failed, so at worst the layers' retries add up. A layer that
     * succeeded has all its attempts again if a later step makes the layer above retry.
     */
    boolean multiplied(MoodyService service) {
        int retries = Pipeline.ATTEMPTS - 1;
        int mostRequests = pipeline.failureShowsGiveUp() ? starts + retries : starts * Pipeline.ATTEMPTS;
        return mostStartsInVain > 1 + retries * pipeline.operators().size()
                || pipeline.steps().stream()
                        .anyMatch(step -> step.path().endsWith("dead") && service.requests(step.path()) > mostRequests);
    }
}

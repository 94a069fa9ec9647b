package io.github.retryreactive.conformance.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.conformance.writes.Pipeline.Step;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** The main rule, for seeded random pipelines against a real server that fails at random. */
class NoWriteRunsTwiceTest {
    private record Run(Pipeline pipeline, int starts, int mostStartsInVain, boolean succeeded) {}

    @ParameterizedTest
    @ValueSource(strings = {"Reactor", "RxJava"})
    void noKeylessPostIsExecutedTwiceAndAttemptsDoNotMultiply(String library) throws IOException {
        check(library, 400);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"Reactor", "RxJava"})
    void norForManyMorePipelines(String library) throws IOException {
        check(library, 6_000);
    }

    private static void check(String name, int pipelines) throws IOException {
        // Both hosts report the second of two errors in a zip there.
        RxJavaPlugins.setErrorHandler(error -> {});
        Hooks.onErrorDropped(error -> {});
        try (MoodyServer server = new MoodyServer()) {
            Library library =
                    name.equals("Reactor") ? new Library.OnReactor(server.url()) : new Library.OnRxJava(server.url());

            List<Run> runs = Flux.range(0, pipelines)
                    .flatMap(seed -> run(Pipeline.of(seed, library.hasContext()), library), 32)
                    .collectList()
                    .block(Duration.ofMinutes(10));

            runs.forEach(run -> check(run, server));
            assertThat(runs).as("operators still retry").anyMatch(run -> run.starts > 1 && run.succeeded);
            assertThat(runs.stream().flatMap(run -> run.pipeline.steps().stream()))
                    .as("a POST that was turned away is still sent again")
                    .anyMatch(step -> step.isPost() && server.requests(step.path()) > 1);
        } finally {
            RxJavaPlugins.reset();
            Hooks.resetOnErrorDropped();
        }
    }

    private static Mono<Run> run(Pipeline pipeline, Library library) {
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

    /**
     * A layer can retry only until one below it has tried and failed, so at worst the layers' retries add up. A layer that
     * succeeded has all its attempts again if a later step makes the layer above retry.
     */
    private static void check(Run run, MoodyServer server) {
        int retries = Pipeline.ATTEMPTS - 1;
        assertThat(run.mostStartsInVain)
                .as("starts without a success between them, of %s", run.pipeline)
                .isLessThanOrEqualTo(1 + retries * run.pipeline.operators().size());
        for (Step step : run.pipeline.steps()) {
            if (step.isPost()) {
                assertThat(server.executions(step.path()))
                        .as("executions of %s in %s", step.path(), run.pipeline)
                        .isLessThanOrEqualTo(1);
            }
            if (step.path().endsWith("dead")) {
                assertThat(server.requests(step.path()))
                        .as("requests for %s in %s", step.path(), run.pipeline)
                        .isLessThanOrEqualTo(run.starts + retries);
            }
        }
    }
}

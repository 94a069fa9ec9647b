package io.github.retryreactive.conformance.writes;

import static org.assertj.core.api.Assertions.assertThat;

import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The main rule, for seeded random pipelines against a service that fails at random. */
class NoWriteRunsTwiceTest {
    private final MoodyService service = new MoodyService();

    /** Both hosts report the second of two errors in a zip to a global handler. */
    @BeforeEach
    void ignoreSecondErrors() {
        RxJavaPlugins.setErrorHandler(error -> {});
        Hooks.onErrorDropped(error -> {});
    }

    @AfterEach
    void reset() {
        RxJavaPlugins.reset();
        Hooks.resetOnErrorDropped();
        VirtualTimeScheduler.reset();
    }

    @ParameterizedTest
    @ValueSource(strings = {"Reactor", "RxJava"})
    void noKeylessPostIsExecutedTwiceAndAttemptsDoNotMultiply(String library) throws IOException {
        checkOnSockets(library, 400);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"Reactor", "RxJava"})
    void norForManyMorePipelines(String library) throws IOException {
        checkOnSockets(library, 6_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Reactor", "RxJava"})
    void norWhereverATimeoutFalls(String library) {
        checkOnVirtualTime(library, 1_000);
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"Reactor", "RxJava"})
    void norWhereverATimeoutFallsInManyMore(String library) {
        checkOnVirtualTime(library, 20_000);
    }

    private void checkOnVirtualTime(String name, int pipelines) {
        VirtualTimeScheduler clock = VirtualTimeScheduler.getOrSet();
        TestScheduler rxClock = new TestScheduler();
        RxJavaPlugins.setComputationSchedulerHandler(real -> rxClock);
        RxJavaPlugins.setSingleSchedulerHandler(real -> rxClock);
        SimulatedNetwork network = new SimulatedNetwork(service);
        Library library = name.equals("Reactor") ? new Library.OnReactor(network) : new Library.OnRxJava(network);
        List<Run> runs = new ArrayList<>();

        run(library, pipelines).subscribe(runs::add);
        clock.advanceTimeBy(Duration.ofDays(1));
        rxClock.advanceTimeBy(1, TimeUnit.DAYS);

        assertThat(runs).hasSize(pipelines);
        checkWrites(runs);
        assertThat(runs.stream().filter(run -> run.multiplied(service)))
                .as("multiplied attempts")
                .isEmpty();
    }

    private void checkOnSockets(String name, int pipelines) throws IOException {
        try (MoodyServer server = new MoodyServer(service)) {
            Library library =
                    name.equals("Reactor") ? new Library.OnReactor(server.url()) : new Library.OnRxJava(server.url());

            List<Run> runs = run(library, pipelines).collectList().block(Duration.ofMinutes(10));

            checkWrites(runs);
            // A timeout is retried if a thread stalls while a give-up is on its way. Only virtual time rules that out.
            assertThat(runs.stream().filter(run -> run.multiplied(service)))
                    .as("multiplied attempts")
                    .allMatch(run -> run.pipeline().hasTimeout())
                    .hasSizeLessThanOrEqualTo(1 + pipelines / 1_000);
        }
    }

    private static Flux<Run> run(Library library, int pipelines) {
        return Flux.range(0, pipelines).flatMap(seed -> Run.of(seed, library), 32);
    }

    private void checkWrites(List<Run> runs) {
        assertThat(runs.stream().filter(run -> run.repeatedAWrite(service)))
                .as("repeated writes")
                .isEmpty();
        assertThat(runs).as("operators still retry").anyMatch(run -> run.starts() > 1 && run.succeeded());
        assertThat(runs.stream().flatMap(run -> run.pipeline().steps().stream()))
                .as("a POST that was turned away is still sent again")
                .anyMatch(step -> step.isPost() && service.requests(step.path()) > 1);
    }
}

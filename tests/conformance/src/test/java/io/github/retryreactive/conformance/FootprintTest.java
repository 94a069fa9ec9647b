package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Stack and heap do not grow with retries, and a call that is over is not kept. */
class FootprintTest {
    private final IOException failure = new IOException();

    @OnSurfaces
    void theStackStaysFlatOnASchedulerThatRunsTasksInline(Rig rig) {
        Setup setup = new Setup(zeroDelay().maxAttempts(5000).build()).scheduler(Timers.INLINE);

        assertFlatStack(rig, setup);
        assertFlatStack(rig, setup.beforeRetry(event -> Flux.empty()));
    }

    @OnSurfaces
    void theStackStaysFlatWithZeroDelaysOnVirtualTime(Rig rig) {
        assertFlatStack(rig, new Setup(zeroDelay().maxAttempts(5000).build()));
    }

    private void assertFlatStack(Rig rig, Setup setup) {
        AtomicInteger attempts = new AtomicInteger();
        List<Long> depths = new ArrayList<>();
        Flux<String> source = Flux.defer(() -> {
            if (attempts.incrementAndGet() % 1000 == 0) {
                depths.add(stackDepth());
            }
            return Flux.error(failure);
        });

        assertThat(rig.run(source, setup)).singleElement().asString().endsWith("!IOException");
        assertThat(depths).hasSize(5).containsOnly(depths.get(0));
    }

    @Tag("long")
    @OnSurfaces(STREAM)
    void aStreamThatReconnectsTenMillionTimesKeepsItsHeapAndStack(Rig rig) {
        long reconnections = 10_000_000;
        AtomicLong attempts = new AtomicLong();
        List<Long> depths = new ArrayList<>();
        List<Long> heaps = new ArrayList<>();
        Flux<String> oneItemThenCut = Flux.just("a").concatWith(Flux.error(failure));
        Flux<String> source = Flux.defer(() -> {
            if (attempts.incrementAndGet() % 1_000_000 == 0) {
                depths.add(stackDepth());
                System.gc();
                heaps.add(Runtime.getRuntime().totalMemory()
                        - Runtime.getRuntime().freeMemory());
            }
            return attempts.get() <= reconnections ? oneItemThenCut : Flux.empty();
        });
        RetryPolicy policy = zeroDelay()
                .unlimitedAttempts()
                .afterItem(rig.surface.is(TRANSFORMER) ? AfterItem.RESET : AfterItem.CONTINUE)
                .build();

        Long items = Flux.from(rig.surface.retry(source, new Setup(policy).scheduler(Timers.INLINE)))
                .count()
                .block();

        assertThat(items).isEqualTo(reconnections);
        assertThat(depths).hasSize(10).containsOnly(depths.get(0));
        assertThat(heaps.get(9) - heaps.get(0))
                .as("bytes gained in nine million reconnections")
                .isLessThan(2_000_000);
    }

    /** On the real default schedulers, whose queues would otherwise hold each call for a day. */
    @Test
    void aCancelledWaitIsFreedAtOnce() {
        RetryPolicy policy =
                RetryPolicy.builder().backoff(Backoff.fixed(ofDays(1))).build();
        Map<Surface, WeakReference<Probe>> calls = start(Surface.with(), Flux.error(failure), policy);
        assertThat(survivors(calls)).as("calls that their timers keep alive").hasSameSizeAs(calls.keySet());

        calls.values().forEach(call -> call.get().cancel());

        assertThat(survivors(calls)).isEmpty();
    }

    @Test
    void aFinishedCallIsNotKeptByItsTimeout() {
        RetryPolicy policy = RetryPolicy.builder().attemptTimeout(ofDays(1)).build();

        assertThat(survivors(start(Surface.with(TRANSFORMER), Flux.just("ok"), policy)))
                .isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aRefreshThatHangsDoesNotKeepTheCallThatStartedIt(Client client) {
        List<Object> longLived = new ArrayList<>();
        try (Rig rig = client.rig()) {
            Setup setup = RefreshTest.refreshing(rig.policy(), Mono.never().hide());
            longLived.addAll(List.of(setup.reactor(), setup.rx()));
            WeakReference<Probe> call =
                    new WeakReference<>(rig.subscribe(rig.streams().retry(rig.script("!401"), setup), 1));

            rig.advance(60_000);
            System.gc();

            assertThat(call.get()).isNull();
        } finally {
            Reference.reachabilityFence(longLived);
        }
    }

    private static Map<Surface, WeakReference<Probe>> start(
            Stream<Surface> surfaces, Flux<String> source, RetryPolicy policy) {
        return surfaces.collect(Collectors.toMap(surface -> surface, surface -> {
            Probe probe = Probe.untimed(1);
            surface.retry(source, policy).subscribe(probe);
            return new WeakReference<>(probe);
        }));
    }

    private static List<Surface> survivors(Map<Surface, WeakReference<Probe>> calls) {
        System.gc();
        return calls.keySet().stream()
                .filter(surface -> calls.get(surface).get() != null)
                .toList();
    }

    private static RetryPolicy.Builder zeroDelay() {
        return RetryPolicy.builder().backoff(Backoff.fixed(Duration.ZERO));
    }

    private static long stackDepth() {
        return StackWalker.getInstance().walk(Stream::count);
    }
}

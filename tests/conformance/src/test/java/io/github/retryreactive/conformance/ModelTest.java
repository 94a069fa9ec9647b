package io.github.retryreactive.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Random policies, hedges, sources, demand and cancellation lead every surface to where they lead the {@link ReferenceLoop}. */
class ModelTest {

    @ParameterizedTest
    @EnumSource
    void aSurfaceAgreesWithThePlainLoop(Surface surface) {
        agreeOn(500, surface, true);
    }

    /** With nobody to tell, a call skips the work of making events. */
    @ParameterizedTest
    @EnumSource(names = {"MONO_TRANSFORMER", "SINGLE_TRANSFORMER", "COMPLETABLE_TRANSFORMER"})
    void aSingleValueAgreesWithThePlainLoopWithoutAListener(Surface surface) {
        agreeOn(500, surface, false);
    }

    @Tag("long")
    @ParameterizedTest
    @EnumSource
    void aSurfaceAgreesWithThePlainLoopOnManyMoreSeeds(Surface surface) {
        agreeOn(50_000, surface, true);
    }

    private static void agreeOn(int seeds, Surface surface, boolean listens) {
        int compared = 0;
        int hedged = 0;
        for (int seed = 0; seed < seeds; seed++) {
            Plan plan = Plan.random(seed, surface);
            ReferenceLoop expected = new ReferenceLoop(plan);
            if (!expected.ambiguous) {
                compare(seed, plan, expected, surface, listens);
                compared++;
                hedged += expected.losersCancelled.isEmpty() ? 0 : 1;
            }
        }
        assertThat(compared).as("plans with only one right outcome").isGreaterThan(seeds * 95 / 100);
        if (surface.is(Trait.TRANSFORMER)) {
            assertThat(hedged).as("plans in which a hedge has a loser").isGreaterThan(seeds / 25);
        }
    }

    private static void compare(int seed, Plan plan, ReferenceLoop expected, Surface surface, boolean listens) {
        try (Rig rig = new Rig(surface)) {
            Script source = new Script(rig, plan.source());
            Probe probe = rig.subscribe(
                    surface.retry(source, plan.setup(rig, listens)),
                    plan.requests().getOrDefault(0L, 0L));
            plan.requests().forEach((time, count) -> {
                if (time > 0) {
                    rig.after(time, () -> probe.request(count));
                }
            });
            rig.after(plan.cancelAt(), probe::cancel);
            rig.runOut();

            assertThat(List.of(source.attempts, rig.events, probe.signals()))
                    .as(() -> "seed " + seed + ": " + plan)
                    .isEqualTo(List.of(
                            expected.attempts,
                            listens ? rig.audible(expected.events) : List.of(),
                            rig.deliverable(expected.signals)));
            assertThat(source.cancellations)
                    .as(() -> "seed " + seed + ": " + plan)
                    .containsAll(expected.losersCancelled);
        }
    }
}

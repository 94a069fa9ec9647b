package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.DEMAND;
import static io.github.retryreactive.conformance.Trait.STREAM;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.AfterItem;
import io.github.retryreactive.RetryPolicy;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Streams that take up after their last item. */
class ResumingTest {
    private static final int LENGTH = 60;

    @OnSurfaces({TRANSFORMER, STREAM})
    void nothingRepeatsOrGoesMissingWhereverTheStreamIsCut(Rig rig) {
        List<String> whole = Stream.concat(IntStream.range(0, LENGTH).mapToObj(Integer::toString), Stream.of("."))
                .toList();
        RetryPolicy policy =
                rig.policy().unlimitedAttempts().attemptTimeout(ofMillis(500)).build();
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            Publisher<String> source = Flux.defer(() -> cutAtRandom(rig, 0, random));
            Setup setup = new Setup(policy).resuming(last -> cutAtRandom(rig, Integer.parseInt(last) + 1, random));

            Probe probe = rig.subscribe(rig.surface.retry(source, setup), rig.surface.is(DEMAND) ? 0 : Long.MAX_VALUE);
            for (int asked = 0; asked <= LENGTH; ) {
                int more = 1 + random.nextInt(5);
                asked += more;
                probe.request(more);
                rig.advance(random.nextInt(300));
                if (rig.surface.is(DEMAND)) {
                    assertThat(probe.signals().stream().filter(signal -> !signal.endsWith(".")))
                            .hasSizeLessThanOrEqualTo(asked);
                }
            }
            rig.runOut();

            assertThat(probe.signals().stream().map(signal -> signal.split(" ", 2)[1]))
                    .as("seed %d", seed)
                    .isEqualTo(whole);
        }
        assertThat(rig.events).filteredOn(event -> event.contains("RETRY")).hasSizeGreaterThan(1000);
    }

    /** May hang before its first item, and fail before any item or before its end. */
    private static Script cutAtRandom(Rig rig, int from, Random random) {
        if (random.nextInt(10) == 0) {
            return rig.script("");
        }
        StringBuilder line = new StringBuilder();
        for (int item = from; random.nextInt(5) > 0; item++) {
            line.append(random.nextBoolean() ? "" : "+" + random.nextInt(50) + " ");
            if (item == LENGTH) {
                return rig.script(line + ".");
            }
            line.append(item).append(' ');
        }
        return rig.script(line + "!io");
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void progressCountsAfreshButAStreamThatMakesNoneGivesUp(Rig rig) {
        Map<String, String> after = Map.of("a", "b !io", "b", "c !io", "c", "!io");
        Setup setup = new Setup(rig.policy().maxAttempts(2).build()).resuming(last -> rig.script(after.get(last)));

        assertThat(rig.run(rig.script("!io", "a !io"), setup)).containsExactly("100 a", "200 b", "300 c", "400 !io");
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void underContinueProgressDoesNotCountAfresh(Rig rig) {
        Setup setup = new Setup(rig.policy()
                        .maxAttempts(2)
                        .afterItem(AfterItem.CONTINUE)
                        .build())
                .resuming(last -> rig.script(last + "a !io"));

        assertThat(rig.run(rig.script("a !io"), setup)).containsExactly("0 a", "100 aa", "100 !io");
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void eachSubscriptionHasItsOwnLastItem(Rig rig) {
        Setup setup = new Setup(rig.policy().build()).resuming(last -> rig.script("after-" + last + " ."));
        Publisher<String> pipeline = rig.surface.retry(rig.script("a !io", "b !io"), setup);

        Probe first = rig.subscribe(pipeline, 2);
        Probe second = rig.subscribe(pipeline, 2);
        rig.runOut();

        assertThat(first.signals()).containsExactly("0 a", "100 after-a", "100 .");
        assertThat(second.signals()).containsExactly("0 b", "100 after-b", "100 .");
    }

    @OnSurfaces({TRANSFORMER, STREAM})
    void aFunctionThatThrowsFailsTheAttempt(Rig rig) {
        Setup setup = new Setup(rig.policy().build()).resuming(last -> Flux.just("" + Integer.parseInt(last)));

        assertThat(rig.run(rig.script("a !io"), setup)).containsExactly("0 a", "100 !NumberFormatException");
    }
}

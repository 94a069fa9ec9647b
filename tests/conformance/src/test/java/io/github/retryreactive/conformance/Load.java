package io.github.retryreactive.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Watches the requests that a service gets, on a rig's virtual time. */
final class Load {
    final List<Long> starts = new ArrayList<>();
    private final NavigableMap<Long, Long> weightStarted = new TreeMap<>();
    int running;
    int mostAtOnce;
    long longest;
    private final Rig rig;

    Load(Rig rig) {
        this.rig = rig;
    }

    Flux<String> of(Publisher<String> request) {
        return of(request, 1);
    }

    /** A request stops counting before its subscriber hears of its end. */
    Flux<String> of(Publisher<String> request, long weight) {
        return Flux.defer(() -> {
            long start = rig.now();
            starts.add(start);
            weightStarted.merge(start, weight, Long::sum);
            mostAtOnce = Math.max(mostAtOnce, ++running);
            AtomicBoolean over = new AtomicBoolean();
            Runnable end = () -> {
                if (!over.getAndSet(true)) {
                    running--;
                    longest = Math.max(longest, rig.now() - start);
                }
            };
            Flux<String> watched = Flux.from(request).doOnTerminate(end).doOnCancel(end);
            return rig.surface.is(Trait.STREAM) ? watched : watched.doOnNext(value -> end.run());
        });
    }

    long mostInASecond() {
        return mostIn(1_000);
    }

    /** Returns the highest total weight of the requests that start within any span of this length. */
    long mostIn(long millis) {
        return weightStarted.keySet().stream()
                .mapToLong(from -> weightStarted.subMap(from, from + millis).values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .max()
                .orElse(0);
    }
}

package io.github.retryreactive.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Watches the requests that a service gets, on a rig's virtual time. */
final class Load {
    final List<Long> starts = new ArrayList<>();
    int running;
    int mostAtOnce;
    long longest;
    private final Rig rig;

    Load(Rig rig) {
        this.rig = rig;
    }

    /** A request stops counting before its subscriber hears of its end. */
    Flux<String> of(Publisher<String> request) {
        return Flux.defer(() -> {
            long start = rig.now();
            starts.add(start);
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
        return starts.stream()
                .mapToLong(from -> starts.stream()
                        .filter(at -> at >= from && at < from + 1_000)
                        .count())
                .max()
                .orElse(0);
    }
}

package io.github.retryreactive.conformance;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import org.reactivestreams.Subscription;
import reactor.core.publisher.Operators;

/**
 * A source that plays one line for each subscription, and the last line from then on. For one thread.
 *
 * <p>A line is words: {@code +50} waits 50 ms, {@code !io} fails with one of the {@link Failures}, {@code .} completes,
 * and any other word is an item, which waits for demand. A line that neither fails nor completes hangs.
 */
final class Script implements Publisher<String> {
    /** When each subscription began, in milliseconds. */
    final List<Long> attempts = new ArrayList<>();

    /** When subscriptions were cancelled before their end. */
    final List<Long> cancellations = new ArrayList<>();

    /** How much each subscription was asked for in all. */
    final List<Long> demand = new ArrayList<>();

    private final Rig rig;
    private final List<String> lines;

    Script(Rig rig, List<String> lines) {
        this.rig = rig;
        this.lines = lines;
    }

    static Deque<String> wordsOf(List<String> lines, int index) {
        String line = lines.get(Math.min(index, lines.size() - 1));
        return new ArrayDeque<>(line.isEmpty() ? List.of() : List.of(line.split(" ", -1)));
    }

    @Override
    public void subscribe(Subscriber<? super String> subscriber) {
        Playing playing = new Playing(subscriber, attempts.size());
        attempts.add(rig.now());
        demand.add(0L);
        subscriber.onSubscribe(playing);
        playing.carryOn();
    }

    private final class Playing implements Subscription {
        private final Subscriber<? super String> subscriber;
        private final int index;
        private final Deque<String> words;
        private Runnable cancelWait = () -> {};
        private long emitted;
        private boolean busy = true;
        private boolean over;

        Playing(Subscriber<? super String> subscriber, int index) {
            this.subscriber = subscriber;
            this.index = index;
            this.words = wordsOf(lines, index);
        }

        @Override
        public void request(long count) {
            if (!over) {
                demand.set(index, Operators.addCap(demand.get(index), count));
            }
            if (!busy) {
                carryOn();
            }
        }

        @Override
        public void cancel() {
            // A single value's subscriber may be done with the source before it has completed.
            if (!over && !(emitted > 0 && ".".equals(words.peek()))) {
                cancellations.add(rig.now());
            }
            over = true;
            cancelWait.run();
        }

        void carryOn() {
            busy = true;
            while (!over && !words.isEmpty()) {
                String word = words.remove();
                if (word.startsWith("+")) {
                    cancelWait = rig.after(Long.parseLong(word), this::carryOn);
                    return;
                } else if (word.startsWith("!")) {
                    over = true;
                    subscriber.onError(rig.failures.get(word.substring(1)));
                } else if (word.equals(".")) {
                    over = true;
                    subscriber.onComplete();
                } else if (emitted < demand.get(index)) {
                    emitted++;
                    subscriber.onNext(word);
                } else {
                    words.push(word);
                    break;
                }
            }
            busy = false;
        }
    }
}

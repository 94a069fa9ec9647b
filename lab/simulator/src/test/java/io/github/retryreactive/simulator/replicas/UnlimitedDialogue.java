package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.simulator.engine.Run;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A retelling of Dialogue's strategy without its limiter. It makes no use of this library's rules, so that it checks only
 * the scenarios. An attempt goes to the replica with the fewest requests in flight, plus ten for each recent failure.
 */
final class UnlimitedDialogue implements Clients {
    private static final int ATTEMPTS = 5;
    private static final double FIRST_BACKOFF_NANOS = 250e6;
    private static final double FAILURE_WEIGHT = 10;
    private static final double HALF_LIFE_NANOS = 30e9;

    private final Run run;
    private final Cluster cluster;
    private final String method;
    private final Map<Integer, List<Score>> scoresByProcess = new HashMap<>();

    UnlimitedDialogue(Run run, Cluster cluster, String method) {
        this.run = run;
        this.cluster = cluster;
        this.method = method;
    }

    @Override
    public void call(int process, Consumer<Boolean> ended) {
        List<Integer> listed = cluster.listedAt(run.events().now());
        // Dialogue's simulation builds a new client when the list changes, and so forgets the scores.
        List<Score> scores = scoresByProcess.compute(
                process,
                (key, known) -> known != null && known.size() == listed.size()
                        ? known
                        : new ArrayList<>(listed.stream().map(Score::new).toList()));
        attempt(1, scores, ended);
    }

    private void attempt(int number, List<Score> scores, Consumer<Boolean> ended) {
        Collections.shuffle(scores, run.world());
        Score best = Collections.min(scores, Comparator.comparingLong(Score::value));
        best.inFlight++;
        cluster.send(run, best.replica, response -> {
            best.onAnswer(response.isOk());
            boolean retryable = response.status() == 503 || (response.status() == 500 && method.equals("GET"));
            if (retryable && number < ATTEMPTS) {
                double wait = run.world().nextDouble() * Math.scalb(FIRST_BACKOFF_NANOS, number - 1);
                run.events().after((long) wait, () -> attempt(number + 1, scores, ended));
            } else {
                ended.accept(response.isOk());
            }
        });
    }

    private final class Score {
        final int replica;
        int inFlight;

        private double penalty;
        private long penalizedAt;

        Score(int replica) {
            this.replica = replica;
        }

        long value() {
            return inFlight + Math.round(penaltyNow());
        }

        void onAnswer(boolean succeeded) {
            inFlight--;
            if (!succeeded) {
                penalty = penaltyNow() + FAILURE_WEIGHT;
                penalizedAt = run.events().now();
            }
        }

        private double penaltyNow() {
            return penalty * Math.pow(0.5, (run.events().now() - penalizedAt) / HALF_LIFE_NANOS);
        }
    }
}

package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.Targets;
import io.github.retryreactive.simulator.engine.Client;
import io.github.retryreactive.simulator.engine.Refusal;
import io.github.retryreactive.simulator.engine.Run;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Client processes that run this library. Each has its own policy, which the run holds, and its own targets. */
final class LibraryClients implements Clients {
    private final Run run;
    private final Cluster cluster;
    private final Choice choice;
    private final String method;
    private final @Nullable Duration timeout;
    private final Map<Integer, Targets<Integer>> targetsByProcess = new HashMap<>();

    /** Takes the policy's {@code attemptTimeout}, if it has one. */
    LibraryClients(Run run, Cluster cluster, Choice choice, String method, @Nullable Duration timeout) {
        this.run = run;
        this.cluster = cluster;
        this.choice = choice;
        this.method = method;
        this.timeout = timeout;
    }

    @Override
    public void call(int process, Consumer<Boolean> ended) {
        Targets<Integer> targets =
                targetsByProcess.computeIfAbsent(process, unknown -> choice.newTargets(this::listed));
        new Call(process, targets, ended).start();
    }

    private List<Integer> listed() {
        return cluster.listedAt(run.events().now());
    }

    private final class Call extends Client {
        private final @Nullable Targets<Integer> targets;
        private final Consumer<Boolean> listener;
        private int attemptsEnded;

        Call(int process, @Nullable Targets<Integer> targets, Consumer<Boolean> listener) {
            super(run, process, targets);
            this.targets = targets;
            this.listener = listener;
        }

        @Override
        protected void send() {
            int attempt = attemptsEnded;
            int replica = targets == null ? run.world().nextInt(listed().size()) : targetAmong(targets);
            cluster.send(run, replica, response -> endAttempt(attempt, () -> hear(response)));
            if (timeout != null) {
                run.events().after(timeout.toNanos(), () -> endAttempt(attempt, this::timeOut));
            }
        }

        /** Events cannot be cancelled, so whichever of the answer and the timeout comes second is ignored. */
        private void endAttempt(int attempt, Runnable outcome) {
            if (attempt == attemptsEnded) {
                attemptsEnded++;
                outcome.run();
            }
        }

        private void hear(Replica.Response response) {
            if (response.isOk()) {
                succeed();
            } else {
                refuse(new Refusal(method, response.status(), response.retryAfter()));
            }
        }

        @Override
        protected void ended(boolean succeeded) {
            listener.accept(succeeded);
        }
    }
}

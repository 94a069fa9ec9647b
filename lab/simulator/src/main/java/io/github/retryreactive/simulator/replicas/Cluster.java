package io.github.retryreactive.simulator.replicas;

import io.github.retryreactive.simulator.engine.Run;
import io.github.retryreactive.simulator.replicas.Replica.Response;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The replicas of one run. Clients know a replica by its index. */
final class Cluster {
    private final List<Replica> replicas;
    private final long lastJoinsAt;
    private final List<Integer> all;
    private final List<Integer> allButLast;
    private final int[] served;
    private long requests;

    private Cluster(List<Replica> replicas, long lastJoinsAt) {
        this.replicas = replicas;
        this.lastJoinsAt = lastJoinsAt;
        this.all = IntStream.range(0, replicas.size()).boxed().toList();
        this.allButLast = all.subList(0, all.size() - 1);
        this.served = new int[replicas.size()];
    }

    static Cluster of(Replica... replicas) {
        return new Cluster(List.of(replicas), 0);
    }

    /** Returns a cluster whose last replica is not listed until this time. */
    Cluster withLastJoiningAt(Duration time) {
        return new Cluster(replicas, time.toNanos());
    }

    List<Integer> listedAt(long now) {
        return now < lastJoinsAt ? allButLast : all;
    }

    void send(Run run, int replica, Consumer<Response> respond) {
        requests++;
        replicas.get(replica).take(run, response -> {
            served[replica] += response.isOk() ? 1 : 0;
            respond.accept(response);
        });
    }

    /** Counts all that were sent, including those that were never answered. */
    long requests() {
        return requests;
    }

    int servedBy(int replica) {
        return served[replica];
    }
}

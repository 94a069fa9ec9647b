package io.github.retryreactive.conformance.replicas;

import static io.github.retryreactive.conformance.replicas.Client.Request.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.Targets;
import io.github.retryreactive.conformance.replicas.Client.Caller;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Three replicas are killed and started again in turn, while 32 readers keep them busy. */
class RollingRestartTest extends Fixture {
    private static final int READERS = 32;

    private final AtomicIntegerArray reads = new AtomicIntegerArray(READERS);
    private final Queue<String> lost = new ConcurrentLinkedQueue<>();
    private volatile boolean isOver;

    /** The restarts follow each other so fast that the client may take all three replicas for sick at once. */
    @OnBothClients
    void noReadIsLost(Client client) {
        restartInTurn(client, false);
    }

    /** Long, because a sick replica rests for a second or more before it is tried again. */
    @Tag("long")
    @OnBothClients
    void noReadIsLostAndEachReplicaGetsTrafficAgain(Client client) {
        restartInTurn(client, true);
    }

    private void restartInTurn(Client client, boolean waitsForTraffic) {
        List<Replica> replicas = List.of(a, b, c);
        // The delay makes sure that a replica dies with requests in hand.
        replicas.forEach(replica ->
                replica.answer(response -> response.sendString(Mono.just("ok").delayElement(Duration.ofMillis(2)))));
        targets = Targets.spread(replicas.stream().map(Replica::base).toList());
        policy = RetryPolicy.interactive();
        Caller caller = open(client);
        CompletableFuture<Void> load = Flux.range(0, READERS)
                .flatMap(reader -> read(caller, reader).repeat(() -> !isOver))
                .then()
                .toFuture();

        try {
            awaitTenReadsOfEachReader();
            for (Replica replica : replicas) {
                replica.stop();
                awaitTenReadsOfEachReader();
                int served = replica.requests().size();
                replica.start();
                await(() -> !waitsForTraffic || replica.requests().size() > served);
                awaitTenReadsOfEachReader();
            }
        } finally {
            isOver = true;
        }
        load.join();

        assertThat(lost).as("%s", targets).isEmpty();
        assertThat(failures()).doesNotContain(0L);
    }

    private Mono<String> read(Caller caller, int reader) {
        return caller.send(get(a.url("/stock")))
                .onErrorResume(error -> Mono.just(error.toString()))
                .doOnNext(answer -> {
                    if (!answer.equals("ok")) {
                        lost.add(answer);
                    }
                    reads.incrementAndGet(reader);
                });
    }

    /** The steps follow the load and not the clock, so no read lasts through two restarts, however slow the machine is. */
    private void awaitTenReadsOfEachReader() {
        int[] before = IntStream.range(0, READERS).map(reads::get).toArray();
        await(() -> IntStream.range(0, READERS).allMatch(reader -> reads.get(reader) >= before[reader] + 10));
    }
}

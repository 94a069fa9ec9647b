package io.github.retryreactive.conformance.replicas;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.Targets;
import io.github.retryreactive.conformance.replicas.Client.Caller;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import reactor.core.publisher.Mono;

/** Three servers and a policy of three attempts. The targets are {@code a} and then {@code b}, unless a test changes them. */
@Timeout(120)
abstract class Fixture {
    final Replica a = new Replica("a");
    final Replica b = new Replica("b");
    final Replica c = new Replica("c");
    final List<RetryEvent> events = new CopyOnWriteArrayList<>();
    RetryPolicy.Builder policy = RetryPolicy.builder()
            .maxAttempts(3)
            .backoff(Backoff.fixed(Duration.ofMillis(1)))
            .listener(events::add);
    Targets<URI> targets = Targets.inOrder(List.of(a.base(), b.base()));
    boolean makesKeys;
    Function<String, RetryPolicy> perPath;

    /** What a test's supplier of targets returns. */
    volatile List<URI> listed = List.of();

    private final List<Caller> callers = new ArrayList<>();

    Caller open(Client client) {
        Caller caller = client.open(new Client.Options(policy.build(), targets, makesKeys, perPath, this::checkIsOurs));
        callers.add(caller);
        return caller;
    }

    /** Keeps a request that was routed wrongly from reaching anything but this test's servers. */
    private void checkIsOurs(URI url) {
        assertThat(url.getHost()).isEqualTo("127.0.0.1");
        assertThat(url.getPort()).isIn(a.port(), b.port(), c.port());
    }

    @AfterEach
    void nothingIsLeftInFlight() throws IOException {
        try (a;
                b;
                c) {
            await(() -> targets.status().stream().allMatch(status -> status.inFlight() == 0));
        } finally {
            callers.forEach(Caller::close);
        }
    }

    List<Long> attempts() {
        return targets.status().stream().map(Targets.Status::attempts).toList();
    }

    List<Long> failures() {
        return targets.status().stream().map(Targets.Status::failures).toList();
    }

    List<Targets.State> states() {
        return targets.status().stream().map(Targets.Status::state).toList();
    }

    List<StopReason> stops() {
        return events.stream().flatMap(event -> event.stopReason().stream()).toList();
    }

    static void await(BooleanSupplier condition) {
        Mono.fromSupplier(condition::getAsBoolean)
                .filter(met -> met)
                .repeatWhenEmpty(polls -> polls.delayElements(Duration.ofMillis(5)))
                .block(Duration.ofSeconds(60));
    }
}

package io.github.retryreactive.conformance;

import io.github.retryreactive.RetryPolicy;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;

/** One row of the table: a policy, a {@link Script}, and all that must then be seen. */
final class Scenario {
    private final String promise;
    final Trait[] traits;
    UnaryOperator<RetryPolicy.Builder> policy = UnaryOperator.identity();
    BiConsumer<Setup, Rig> options = (setup, rig) -> {};
    String[] source;
    List<Long> attempts;
    List<Long> cancellations = List.of();
    List<String> events;
    List<String> signals;

    /** The request that a {@link Client} makes. */
    Client.Kind request = Client.Kind.GET;

    boolean onOperators = true;
    boolean onClients = true;

    private Scenario(String promise, Trait[] traits) {
        this.promise = promise;
        this.traits = traits;
    }

    /** Starts a row for the surfaces that have all these traits. */
    static Scenario that(String promise, Trait... traits) {
        return new Scenario(promise, traits);
    }

    /** Changes {@link Rig#policy()}. */
    Scenario policy(UnaryOperator<RetryPolicy.Builder> change) {
        policy = change;
        return this;
    }

    Scenario options(BiConsumer<Setup, Rig> change) {
        options = change;
        return this;
    }

    /** Makes this a row for the filter and the adapter alone, which know the request. */
    Scenario requesting(Client.Kind kind) {
        request = kind;
        onOperators = false;
        return this;
    }

    Scenario notOnClients() {
        onClients = false;
        return this;
    }

    /** A client is like a transformer on one value that it does not judge. */
    boolean fitsClients() {
        return onClients && Arrays.stream(traits).allMatch(Trait.TRANSFORMER::equals);
    }

    Scenario source(String... lines) {
        source = lines;
        if (lines[0].contains("POST:") && onOperators) {
            request = Client.Kind.POST;
        }
        return this;
    }

    Scenario attemptsAt(long... times) {
        attempts = Arrays.stream(times).boxed().toList();
        return this;
    }

    Scenario cancelsSourceAt(long... times) {
        cancellations = Arrays.stream(times).boxed().toList();
        return this;
    }

    Scenario events(String... lines) {
        events = List.of(lines);
        return this;
    }

    Scenario signals(String... lines) {
        signals = List.of(lines);
        return this;
    }

    @Override
    public String toString() {
        return promise;
    }
}

package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.close;
import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.partly;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Which policy the filter gives a request under {@code policyPerKey}, and how long it keeps that policy. */
class PolicyPerKeyTest extends LeakTest {
    private static final String TENANT = "X-Tenant";

    private final AtomicInteger policiesOfAnn = new AtomicInteger();
    private final Sinks.One<Reply> decided = Sinks.one();

    /** Waits until the test has decided how to reply. */
    private final Reply undecided =
            (request, response) -> decided.asMono().flatMapMany(reply -> reply.to(request, response));

    private WebClient client;
    private int otherKeys;

    /** A last filter answers HEAD requests, so that thousands of keys can pass quickly. */
    private void serve(Function<String, RetryPolicy> factory, Reply... script) {
        serve(Transport.NETTY_HTTP1, script);
        client = client().filter(WebClientRetry.of(policy().name("keyless").build())
                        .scheduler(time)
                        .policyPerKey(request -> request.headers().getFirst(TENANT), key -> {
                            policiesOfAnn.addAndGet(key.equals("ann") ? 1 : 0);
                            return factory.apply(key);
                        })
                        .filter())
                .filter((request, next) -> request.method().equals(HttpMethod.HEAD)
                        ? Mono.just(ClientResponse.create(HttpStatus.NO_CONTENT).build())
                        : next.exchange(request))
                .build();
    }

    private WebClient.RequestHeadersSpec<?> postOf(String tenant) {
        return client.post().header(TENANT, tenant);
    }

    private RetryPolicy named(String name) {
        return policy().name(name).build();
    }

    private List<String> policiesUsed() {
        return events.stream().map(RetryEvent::policyName).toList();
    }

    @Test
    void eachKeyKeepsItsPolicyAndARequestWithNoKeyUsesTheFiltersOwn() {
        serve(this::named, status(404));

        Stream.of(postOf("ann"), postOf("bob"), client.post(), postOf("ann"))
                .forEach(request -> assertFailsWithStatus(404, text(request)));

        assertThat(policiesUsed()).containsExactly("ann", "bob", "keyless", "ann");
        assertThat(policiesOfAnn).hasValue(1);
    }

    @Test
    void aPolicyThatTheRequestChoosesWinsOverItsKey() {
        serve(this::named, status(404));

        assertFailsWithStatus(404, text(postOf("ann").attributes(WebClientRetry.usePolicy(named("chosen")))));

        assertThat(policiesUsed()).containsExactly("chosen");
        assertThat(policiesOfAnn).hasValue(0);
    }

    enum Stage {
        WAITING_IN_LINE,
        WAITING_TO_RETRY,
        RUNNING,
        BODY_UNREAD
    }

    enum Ending {
        SUCCESS,
        FAILURE,
        CANCELLATION
    }

    static Stream<Arguments> stagesAndEndings() {
        return Stream.of(Stage.values())
                .flatMap(stage -> Stream.of(Ending.values()).map(ending -> Arguments.of(stage, ending)));
    }

    @ParameterizedTest
    @MethodSource("stagesAndEndings")
    void aPolicyIsKeptWhileItsCallLastsAndForgottenAfterwards(Stage stage, Ending ending) {
        RetryPolicy ofOthers = RetryPolicy.builder().build();
        Pacer pacer = Pacer.builder().maxRate(1, ofMinutes(1)).build();
        RetryPolicy ofAnn =
                policy().pacer(pacer).backoff(Backoff.fixed(ofMinutes(1))).build();
        Reply first = switch (stage) {
            case WAITING_IN_LINE -> ok("uses up the rate");
            case WAITING_TO_RETRY -> status(429);
            case RUNNING -> undecided;
            case BODY_UNREAD -> partly(200, "sun", undecided);
        };
        serve(key -> key.equals("ann") ? ofAnn : ofOthers, first, undecided);
        if (stage == Stage.WAITING_IN_LINE) {
            text(postOf("ann")).block();
        }
        AtomicBoolean answered = new AtomicBoolean();
        CompletableFuture<Ending> call = postOf("ann")
                .exchangeToMono(response -> {
                    answered.set(true);
                    return decided.asMono().then(response.bodyToMono(String.class));
                })
                .thenReturn(Ending.SUCCESS)
                .onErrorReturn(Ending.FAILURE)
                .toFuture();
        await(() -> switch (stage) {
            case WAITING_IN_LINE -> pacer.status().waiting() == 1;
            case WAITING_TO_RETRY -> !retries().isEmpty();
            case RUNNING -> !server.requests().isEmpty();
            case BODY_UNREAD -> answered.get();
        });

        assertThat(annIsForgottenAfterOtherKeys(2_500)).isFalse();

        if (ending == Ending.CANCELLATION) {
            call.cancel(true);
        } else {
            decided.tryEmitValue(ending == Ending.FAILURE ? close() : (request, response) -> Mono.empty())
                    .orThrow();
            await(() -> {
                time.advanceTimeBy(ofMinutes(1));
                return call.isDone();
            });
            assertThat(call.join()).isEqualTo(ending);
        }
        // The filter lets go of the policy just after the caller has had its answer.
        await(() -> annIsForgottenAfterOtherKeys(1_024));
    }

    @Test
    void the1024IdlePoliciesThatWereUsedLastAreKept() {
        serve(this::named, ok("unused"));
        touch("ann");

        assertThat(annIsForgottenAfterOtherKeys(1_023)).isFalse();
        assertThat(annIsForgottenAfterOtherKeys(1_023)).isFalse();
        assertThat(annIsForgottenAfterOtherKeys(1_024)).isTrue();
    }

    private boolean annIsForgottenAfterOtherKeys(int count) {
        for (int i = 0; i < count; i++) {
            touch("other " + otherKeys++);
        }
        touch("ann");
        return policiesOfAnn.get() > 1;
    }

    /** Makes a call that has ended when this returns, even if it had to wait. */
    private void touch(String tenant) {
        text(client.head().header(TENANT, tenant)).subscribe().dispose();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void keysTakeTurnsAtASharedPacerEvenWithOneNameOrOnePolicy(boolean onePolicy) {
        Pacer shared = Pacer.builder().maxConcurrency(1).build();
        RetryPolicy tier = policy().name("tenant").pacer(shared).build();
        serve(key -> onePolicy ? tier : tier.toBuilder().build(), undecided);

        CompletableFuture<Long> answers = Flux.just("first", "ann", "ann", "ann", "bob", "bob")
                .flatMap(tenant -> text(postOf(tenant)))
                .count()
                .toFuture();
        decided.tryEmitValue(ok("sunny")).orThrow();

        assertThat(answers.join()).isEqualTo(6);
        assertThat(server.header(TENANT)).containsExactly("first", "ann", "bob", "ann", "bob", "ann");
    }

    @Test
    void aKeyFunctionThatThrowsFailsTheCallWithoutSendingIt() {
        serve(Transport.NETTY_HTTP1, ok("unsent"));
        RuntimeException broken = new IllegalStateException("No tenant");
        WebClientRetry retry = WebClientRetry.of(named("keyless"))
                .<String>policyPerKey(
                        request -> {
                            throw broken;
                        },
                        this::named);

        assertThat(failureOf(text(filtered(retry).get()))).isSameAs(broken);
        assertThat(server.requests()).isEmpty();
    }

    @Test
    void aFactoryThatFailsIsAskedAgainByTheNextCallAndItsErrorDoesNotNameTheKey() {
        RuntimeException broken = new IllegalStateException("No such plan");
        serve(
                key -> switch (policiesOfAnn.get()) {
                    case 1 -> throw broken;
                    case 2 -> null;
                    default -> named("tenant");
                },
                ok("sunny"));

        assertThat(failureOf(text(postOf("ann")))).isSameAs(broken);
        assertThat(failureOf(text(postOf("ann")))).hasMessage("The policy that was made for a key must not be null");
        assertThat(server.requests()).isEmpty();
        assertThat(text(postOf("ann")).block()).isEqualTo("sunny");
    }
}

package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.silence;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.http.HttpClient.Redirect;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.concurrent.TimeoutException;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.resources.ConnectionProvider;

/** A 303 says that a POST was executed, so whatever happens to the request that follows, the POST is not sent again. */
class RedirectTest extends SocketTest {
    static final Reply SEE_RECEIPT = status(303).with("Location", "/receipt");

    private WebClient following(Idempotency idempotency) {
        return clientFollowingRedirects()
                .filter(WebClientRetry.filter(policy().idempotency(idempotency).build()))
                .build();
    }

    private long posts() {
        return server.requests().stream()
                .filter(request -> request.method().equals("POST"))
                .count();
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "NETTY_HTTP2", "JETTY"})
    void a429AfterARedirectDoesNotRepeatThePost(Transport over) {
        serve(over, SEE_RECEIPT, status(429));

        assertFailsWithStatus(429, text(following(Idempotency.BY_METHOD).post().bodyValue("order")));
        assertThat(posts()).isEqualTo(1);
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
    }

    @OnEveryConnector
    void underNeverNoConnectorRepeatsIt(Transport over) {
        serve(over, SEE_RECEIPT, status(429), SEE_RECEIPT, status(429));
        RetryPolicy never = policy().idempotency(Idempotency.NEVER).build();

        assertFailsWithStatus(429, text(following(Idempotency.NEVER).post().bodyValue("filter")));
        assertFailsWithStatus(
                429,
                text(clientFollowingRedirects().build().post().bodyValue("operator"))
                        .transform(ReactorRetry.transformer(never)));
        assertThat(posts()).isEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"NETTY_HTTP1", "JETTY"})
    void whereTheConnectorShowsThatThereWasNoRedirectA429IsRetriedEvenUnderNever(Transport over) {
        serve(over, status(429), ok("placed"));

        assertThat(text(following(Idempotency.NEVER).post().bodyValue("order")).block())
                .isEqualTo("placed");
    }

    @OnEveryConnector
    void aRefusedConnectionAfterARedirectDoesNotRepeatThePost(Transport over) throws IOException {
        serve(over, status(303).with("Location", closedPort()));

        assertThat(failureOf(text(following(Idempotency.BY_METHOD).post().bodyValue("order"))))
                .hasCauseInstanceOf(ConnectException.class);
        failureOf(text(following(Idempotency.NEVER).post()));

        assertThat(server.bodies()).containsExactly("order", "");
    }

    @OnEveryConnector
    void aRefusedConnectionThatShowsNoRedirectIsRetriedEvenUnderNever(Transport over) throws IOException {
        serve(over, ok("unused"));

        failureOf(text(following(Idempotency.NEVER).post().uri(closedPort()).bodyValue("order")));

        // Apache's connector fails in the same way after a redirect to the request's own address.
        assertThat(stops())
                .containsExactly(over == Transport.APACHE ? StopReason.NOT_IDEMPOTENT : StopReason.ATTEMPTS_EXHAUSTED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"HttpURLConnection", "JDK", "Apache", "Jetty"})
    void underNeverAClientThatIsUsedDirectlyDoesNotRepeatARedirectedPost(String client) throws IOException {
        serve(Transport.JDK_HTTP1, status(303).with("Location", closedPort()));
        RetryPolicy never = policy().idempotency(Idempotency.NEVER).build();

        failureOf(Mono.fromCallable(() -> postWith(client, URI.create(server.url())))
                .subscribeOn(Schedulers.boundedElastic())
                .transform(ReactorRetry.transformer(never)));

        assertThat(posts()).isEqualTo(1);
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT);
    }

    private Object postWith(String client, URI url) throws Exception {
        switch (client) {
            case "JDK" -> {
                HttpRequest post = HttpRequest.newBuilder(url)
                        .POST(BodyPublishers.noBody())
                        .build();
                return jdk().followRedirects(Redirect.ALWAYS).build().send(post, BodyHandlers.discarding());
            }
            case "Apache" -> {
                return closeLater(HttpClients.createDefault())
                        .execute(new HttpPost(url), response -> response.getCode());
            }
            case "Jetty" -> {
                org.eclipse.jetty.client.HttpClient jetty = new org.eclipse.jetty.client.HttpClient();
                closeLater(jetty::stop);
                jetty.start();
                return jetty.POST(url).send();
            }
            default -> {
                HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
                connection.setRequestMethod("POST");
                return connection.getResponseCode();
            }
        }
    }

    @Test
    void aPoolTimeoutAfterARedirectDoesNotRepeatThePost() {
        Server busy = closeLater(new Server(false, silence()));
        serve(Transport.NETTY_HTTP1, status(303).with("Location", busy.url()));
        ConnectionProvider pool = pool(settings -> settings.pendingAcquireTimeout(SHORT));
        WebClient bare = clientOn(netty(pool).followRedirect(true), jdk()).build();
        closeLater(text(bare.get().uri(busy.url())).retry().subscribe()::dispose);
        await(() -> busy.requests().size() == 1);
        WebClient client =
                bare.mutate().filter(WebClientRetry.filter(policy().build())).build();
        RetryPolicy never = policy().idempotency(Idempotency.NEVER).build();

        assertThat(failureOf(text(client.post()))).hasCauseInstanceOf(TimeoutException.class);
        failureOf(text(bare.post()).transform(ReactorRetry.transformer(never)));

        assertThat(posts()).isEqualTo(2);
        assertThat(stops()).containsExactly(StopReason.NOT_IDEMPOTENT, StopReason.NOT_IDEMPOTENT);
    }

    /** Netty and the JDK hand over the last redirect as the response. The other two raise an error. */
    @OnEveryConnector
    void aRedirectLoopGetsOneAttempt(Transport over) {
        serve(over, SEE_RECEIPT);

        text(following(Idempotency.BY_METHOD).get())
                .transform(ReactorRetry.transformer(policy().build()))
                .onErrorComplete()
                .block();

        assertThat(server.requests()).hasSizeGreaterThan(1);
        assertThat(retries()).isEmpty();
    }
}

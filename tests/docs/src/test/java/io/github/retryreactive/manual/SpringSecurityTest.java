package io.github.retryreactive.manual;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.oauth2.client.AuthorizedClientServiceReactiveOAuth2AuthorizedClientManager;
import org.springframework.security.oauth2.client.ClientCredentialsReactiveOAuth2AuthorizedClientProvider;
import org.springframework.security.oauth2.client.InMemoryReactiveOAuth2AuthorizedClientService;
import org.springframework.security.oauth2.client.OAuth2AuthorizationContext;
import org.springframework.security.oauth2.client.OAuth2AuthorizedClient;
import org.springframework.security.oauth2.client.ReactiveOAuth2AuthorizedClientService;
import org.springframework.security.oauth2.client.registration.ClientRegistration;
import org.springframework.security.oauth2.client.registration.InMemoryReactiveClientRegistrationRepository;
import org.springframework.security.oauth2.client.registration.ReactiveClientRegistrationRepository;
import org.springframework.security.oauth2.client.web.reactive.function.client.ServerOAuth2AuthorizedClientExchangeFilterFunction;
import org.springframework.security.oauth2.core.AuthorizationGrantType;
import org.springframework.security.oauth2.core.OAuth2AccessToken;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** Runs the Spring Security recipe of docs/tokens.md against a token server and a resource server on loopback. */
class SpringSecurityTest {
    private static final int CALLS = 50;
    private static final Duration PATIENCE = ofSeconds(30);

    private final Instant nextHour = Instant.now().plusSeconds(3600);
    private final Set<String> validTokens = ConcurrentHashMap.newKeySet();
    private final List<String> tokensSent = new CopyOnWriteArrayList<>();
    private final List<String> orders = new CopyOnWriteArrayList<>();
    private final AtomicInteger outages = new AtomicInteger();
    private final Barrier tokenRequests = new Barrier();
    private final Barrier refusals = new Barrier();
    private final DisposableServer tokenServer = HttpServer.create()
            .host("127.0.0.1")
            .handle((request, response) -> issueToken(response))
            .bindNow();
    private final DisposableServer resourceServer =
            HttpServer.create().host("127.0.0.1").handle(this::serve).bindNow();

    private final ClientRegistration registration = ClientRegistration.withRegistrationId("orders")
            .clientId("shop")
            .clientSecret("secret")
            .authorizationGrantType(AuthorizationGrantType.CLIENT_CREDENTIALS)
            .tokenUri("http://127.0.0.1:" + tokenServer.port())
            .build();
    private final ReactiveClientRegistrationRepository registrations =
            new InMemoryReactiveClientRegistrationRepository(registration);
    private final ReactiveOAuth2AuthorizedClientService service =
            new InMemoryReactiveOAuth2AuthorizedClientService(registrations);
    private final WebClient.Builder builder = WebClient.builder().baseUrl("http://127.0.0.1:" + resourceServer.port());
    private final RetryPolicy policy =
            RetryPolicy.builder().backoff(Backoff.fixed(Duration.ZERO)).build();

    /** Counts requests, and holds their answers until enough have arrived. */
    private static final class Barrier {
        final AtomicInteger count = new AtomicInteger();
        final Sinks.Empty<Void> first = Sinks.empty();
        final Sinks.Empty<Void> open = Sinks.empty();
        volatile int opensAt = 1;

        Mono<Integer> arrive() {
            int number = count.incrementAndGet();
            if (number == 1) {
                first.tryEmitEmpty().orThrow();
            }
            if (number == opensAt) {
                open.tryEmitEmpty().orThrow();
            }
            return open.asMono().thenReturn(number);
        }
    }

    @AfterEach
    void stopServers() {
        tokenServer.disposeNow();
        resourceServer.disposeNow();
    }

    private WebClient recipe() {
        Authentication app = new UsernamePasswordAuthenticationToken("app", null);
        var oauth = new ServerOAuth2AuthorizedClientExchangeFilterFunction(
                new AuthorizedClientServiceReactiveOAuth2AuthorizedClientManager(registrations, service));
        oauth.setDefaultClientRegistrationId("orders");
        oauth.setPrincipalResolver(request -> Mono.just(app));

        Mono<Void> refresh = registrations
                .findByRegistrationId("orders")
                .map(orders -> OAuth2AuthorizationContext.withClientRegistration(orders)
                        .principal(app)
                        .build())
                .flatMap(new ClientCredentialsReactiveOAuth2AuthorizedClientProvider()::authorize)
                .flatMap(fresh -> service.saveAuthorizedClient(fresh, app));
        WebClient client = builder.filter(WebClientRetry.of(policy)
                        .refreshOn(RetryRule.onStatus(401), refresh)
                        .filter())
                .filter(oauth)
                .build();
        return client;
    }

    @Test
    void fiftyCallsOfDifferentUsersWithARevokedTokenFetchOneNewToken() {
        store("app", "revoked", nextHour);
        refusals.opensAt = CALLS;
        WebClient client = recipe();

        List<Integer> statuses = Flux.range(0, CALLS)
                .flatMap(call -> as("user-" + call, call == 7 ? client.post().bodyValue("tea") : client.get()))
                .collectList()
                .block(PATIENCE);

        assertThat(statuses).hasSize(CALLS).containsOnly(200);
        assertThat(tokenRequests.count).hasValue(1);
        assertThat(tokensSent).hasSize(2 * CALLS).containsOnly("revoked", "token-1");
        assertThat(orders).containsExactly("tea");
    }

    /** This is why the recipe overwrites the old token, and does not remove it first. */
    @Test
    void aCallThatStartsDuringTheRefreshFetchesNoTokenOfItsOwn() {
        store("app", "revoked", nextHour);
        tokenRequests.opensAt = Integer.MAX_VALUE;
        WebClient client = recipe();

        var early = statusOf(client.get()).toFuture();
        tokenRequests.first.asMono().block(PATIENCE);
        var late = statusOf(client.get()).toFuture();
        tokenRequests.open.tryEmitEmpty().orThrow();

        assertThat(early).succeedsWithin(PATIENCE).isEqualTo(200);
        assertThat(late).succeedsWithin(PATIENCE).isEqualTo(200);
        assertThat(tokenRequests.count).hasValue(1);
    }

    @Test
    void aRefreshThatOnlyRemovesTheTokenLeavesEachCallToFetchOne() {
        store("anonymousUser", "revoked", nextHour);
        refusals.opensAt = CALLS;
        tokenRequests.opensAt = CALLS;
        WebClient client = builder.filter(refreshing(service.removeAuthorizedClient("orders", "anonymousUser")))
                .filter(tokenOfEachUser())
                .build();

        assertThat(manyGets(client)).hasSize(CALLS).containsOnly(200);
        assertThat(tokenRequests.count).hasValue(CALLS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void springFetchesAnExpiredOrMissingTokenForEachConcurrentCall(boolean expired) {
        if (expired) {
            store("app", "expired", Instant.now().minusSeconds(1));
        }
        tokenRequests.opensAt = 3;
        WebClient client = recipe();

        assertThat(Flux.range(0, 3)
                        .flatMap(call -> statusOf(client.get()))
                        .collectList()
                        .block(PATIENCE))
                .containsExactly(200, 200, 200);
        assertThat(tokenRequests.count).hasValue(3);
    }

    @Test
    void inTheWrongOrderTheRepeatCarriesTheRevokedToken() {
        store("app", "revoked", nextHour);
        WebClient swapped = recipe().mutate().filters(Collections::reverse).build();

        assertThat(statusOf(swapped.get()).block(PATIENCE)).isEqualTo(401);
        assertThat(tokensSent).containsExactly("revoked", "revoked");
    }

    @Test
    void withoutRefreshOnEachAttemptCarriesItsUsersTokenAndA401ReachesTheCaller() {
        store("alice", "alice's", nextHour);
        store("bob", "bob's", nextHour);
        validTokens.add("alice's");
        outages.set(1);
        WebClient client = builder.filter(WebClientRetry.filter(policy))
                .filter(tokenOfEachUser())
                .build();

        assertThat(as("alice", client.get()).block(PATIENCE)).isEqualTo(200);
        assertThat(as("bob", client.get()).block(PATIENCE)).isEqualTo(401);
        assertThat(tokensSent).containsExactly("alice's", "alice's", "bob's");
    }

    @Test
    void aRefreshCannotSeeTheUser() {
        store("bob", "revoked", nextHour);
        List<Boolean> sawUser = new CopyOnWriteArrayList<>();
        Mono<Boolean> refresh =
                ReactiveSecurityContextHolder.getContext().hasElement().doOnNext(sawUser::add);
        WebClient client =
                builder.filter(refreshing(refresh)).filter(tokenOfEachUser()).build();

        assertThat(as("bob", client.get()).block(PATIENCE)).isEqualTo(401);
        assertThat(sawUser).containsExactly(false);
    }

    private ExchangeFilterFunction refreshing(Mono<?> refresh) {
        return WebClientRetry.of(policy)
                .refreshOn(RetryRule.onStatus(401), refresh)
                .filter();
    }

    private ExchangeFilterFunction tokenOfEachUser() {
        var oauth = new ServerOAuth2AuthorizedClientExchangeFilterFunction(
                new AuthorizedClientServiceReactiveOAuth2AuthorizedClientManager(registrations, service));
        oauth.setDefaultClientRegistrationId("orders");
        return oauth;
    }

    private void store(String user, String token, Instant expiry) {
        var access = new OAuth2AccessToken(OAuth2AccessToken.TokenType.BEARER, token, Instant.EPOCH, expiry);
        service.saveAuthorizedClient(new OAuth2AuthorizedClient(registration, user, access), principal(user))
                .block(PATIENCE);
    }

    private static Authentication principal(String user) {
        return UsernamePasswordAuthenticationToken.authenticated(user, null, List.of());
    }

    private static List<Integer> manyGets(WebClient client) {
        return Flux.range(0, CALLS)
                .flatMap(call -> statusOf(client.get()))
                .collectList()
                .block(PATIENCE);
    }

    private static Mono<Integer> as(String user, WebClient.RequestHeadersSpec<?> request) {
        return statusOf(request).contextWrite(ReactiveSecurityContextHolder.withAuthentication(principal(user)));
    }

    private static Mono<Integer> statusOf(WebClient.RequestHeadersSpec<?> request) {
        return request.exchangeToMono(
                response -> Mono.just(response.statusCode().value()));
    }

    private Mono<Void> issueToken(HttpServerResponse response) {
        Mono<String> json = tokenRequests
                .arrive()
                .map(number -> "token-" + number)
                .doOnNext(validTokens::add)
                .map("{\"access_token\":\"%s\",\"token_type\":\"Bearer\",\"expires_in\":3600}"::formatted);
        return response.header("Content-Type", "application/json")
                .sendString(json)
                .then();
    }

    private Mono<Void> serve(HttpServerRequest request, HttpServerResponse response) {
        String token = request.requestHeaders().get("Authorization").substring("Bearer ".length());
        tokensSent.add(token);
        if (!validTokens.contains(token)) {
            response.status(401).header("WWW-Authenticate", "Bearer error=\"invalid_token\"");
            return refusals.arrive().then(response.send());
        }
        if (outages.getAndDecrement() > 0) {
            return response.status(503).send();
        }
        return request.receive().aggregate().asString().doOnNext(orders::add).then(response.send());
    }
}

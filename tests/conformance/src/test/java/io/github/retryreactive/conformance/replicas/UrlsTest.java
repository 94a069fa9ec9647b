package io.github.retryreactive.conformance.replicas;

import static io.github.retryreactive.conformance.replicas.Client.Request.get;
import static io.github.retryreactive.conformance.replicas.Client.Request.post;
import static io.github.retryreactive.conformance.replicas.Replica.status;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.retryreactive.StopReason;
import io.github.retryreactive.Targets;
import io.github.retryreactive.conformance.replicas.Client.Caller;
import java.net.URI;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which requests are for the targets, and what their URL is at each. */
class UrlsTest extends Fixture {
    private static List<URI> uris(String... texts) {
        return Stream.of(texts).map(URI::create).toList();
    }

    @OnBothClients
    void thePathAndQueryArriveByteForByteUnderEachTargetsOwnPrefix(Client client) {
        a.answer(status(503, ""));
        for (String rest : List.of(
                "/a%2Fb/%25%32%30/caf%C3%a9;v=1/x+y?q=a%26b+c%20d&q=%2f&empty=&flag",
                "//twice//", "/?next=http://example.com/v1?x", "/x?", "/", "?q=1", "")) {
            targets = Targets.inOrder(uris(a.url("/v1"), b.url("/eu/api/")));

            assertThat(open(client).answerTo(get(a.url("/v1" + rest)))).isEqualTo("b");
            assertThat(a.uris()).last().isEqualTo("/v1" + rest);
            assertThat(b.uris()).last().isEqualTo("/eu/api" + rest);
        }
        assertThat(b.header("Host")).containsOnly("127.0.0.1:" + b.port());
    }

    @OnBothClients
    void aRequestMayNameAnyOfTheTargets(Client client) {
        targets = Targets.inOrder(uris(a.url("/"), b.url("/v1/")));
        Caller caller = open(client);

        Stream.of("/v1/stock", "/v1/", "/v1", "/v1?q=1").forEach(path -> caller.answerTo(get(b.url(path))));

        assertThat(a.uris()).containsExactly("/stock", "/", "/", "/?q=1");
    }

    @OnBothClients
    void ofTwoBasesThatBothMatchTheLongerIsTakenOff(Client client) {
        targets = Targets.inOrder(uris(a.url("/api"), b.url(""), b.url("/v1")));

        open(client).answerTo(get(b.url("/v1/stock")));

        assertThat(a.uris()).containsExactly("/api/stock");
    }

    @ParameterizedTest
    @CsvSource({
        "http://shop.invalid, http://shop.invalid:80/stock",
        "http://shop.invalid:80/, http://shop.invalid/stock",
        "https://shop.invalid:443/v1, https://shop.invalid/v1/stock",
        "HTTP://Shop.INVALID/v1, http://shop.invalid/v1/stock",
        "https://shop.invalid/v1, HTTPS://SHOP.invalid/v1/stock",
        "http://my_shop.invalid:8080, http://my_shop.invalid:8080/stock",
        "http://[2001:DB8::1]:8080, http://[2001:db8::1]:8080/stock",
        "http://shop.invalid/caf\u00e9, http://shop.invalid/caf%C3%A9/stock"
    })
    void aBaseIsRecognizedHoweverItIsSpelled(URI base, String url) {
        for (Client client : Client.values()) {
            targets = Targets.inOrder(List.of(a.base(), base));

            assertThat(open(client).answerTo(get(url))).isEqualTo("a");
        }
        assertThat(a.uris()).containsExactly("/stock", "/stock");
    }

    @OnBothClients
    void aBaseIsCalledHoweverItIsSpelled(Client client) {
        targets = Targets.inOrder(uris("HTTP://127.0.0.1:" + a.port() + "/Caf\u00e9/", b.url("")));

        assertThat(open(client).answerTo(get(b.url("/stock")))).isEqualTo("a");
        assertThat(a.uris()).containsExactly("/Caf%C3%A9/stock");
    }

    @OnBothClients
    void aPathThatOnlyLooksLikeThePrefixIsLeftAlone(Client client) {
        targets = Targets.inOrder(uris(a.url("/v1"), b.url("/v1")));
        Caller caller = open(client);
        List<String> paths = List.of("/v10/stock", "/V1/stock", "/v1%2Fstock", "/old/v1/stock", "/?path=/v1/");

        paths.forEach(path -> caller.answerTo(get(b.url(path))));

        assertThat(b.uris()).isEqualTo(paths);
        assertThat(attempts()).containsOnly(0L);
    }

    @OnBothClients
    void aRequestForAnotherHostIsRetriedThereAndTheTargetsHearNothingOfIt(Client client) {
        c.answer(status(503, "", "x-ratelimit-remaining", "0", "x-ratelimit-reset-after", "0.001"));

        assertThat(open(client).answerTo(get(c.url("/stock")).with("Authorization", "Bearer for-c")))
                .isEqualTo("HTTP 503");
        assertThat(c.header("Authorization")).hasSize(3).containsOnly("Bearer for-c");
        assertThat(attempts()).containsOnly(0L);
        assertThat(failures()).containsOnly(0L);
        assertThat(states()).containsOnly(Targets.State.HEALTHY);
        assertThat(events).allMatch(event -> event.target().isEmpty());
    }

    @OnBothClients
    void theSameHostUnderAnotherSchemeIsAnotherHost(Client client) {
        targets = Targets.inOrder(uris(a.url(""), "https://127.0.0.1:" + b.port()));

        assertThat(open(client).answerTo(get(b.url("/stock")))).isEqualTo("b");
    }

    @OnBothClients
    void aBaseUrlThatHasLeftTheListStillStandsForTheTargets(Client client) {
        targets = Targets.spread(() -> listed);
        Caller caller = open(client);
        listed = List.of(a.base());
        assertThat(caller.answerTo(get(a.url("/stock")))).isEqualTo("a");

        listed = List.of(b.base());

        assertThat(caller.answerTo(get(a.url("/stock")))).isEqualTo("b");
    }

    @OnBothClients
    void aBaseUrlThatLeftBeforeTheFirstRequestStandsForTheTargetsToo(Client client) {
        listed = List.of(a.base());
        targets = Targets.spread(() -> listed);
        Caller caller = open(client);

        listed = List.of(b.base());

        assertThat(caller.answerTo(get(a.url("/stock")))).isEqualTo("b");
    }

    @OnBothClients
    void whileTheListIsEmptyACallFailsWithAClearError(Client client) {
        listed = List.of(a.base());
        targets = Targets.spread(() -> listed);
        Caller caller = open(client);
        listed = List.of();

        for (Client.Request request : List.of(get(a.url("/stock")), post(a.url("/orders"), "order"))) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> caller.answerTo(request))
                    .withMessage("There is no target to call, because the supplier of targets returned an empty list");
        }
        assertThat(stops()).containsExactly(StopReason.ATTEMPTS_EXHAUSTED, StopReason.ATTEMPTS_EXHAUSTED);
        assertThat(a.requests()).isEmpty();
        assertThat(caller.answerTo(get(c.url("/stock")))).isEqualTo("c");
    }

    @OnBothClients
    void aPostThatFoundTheListEmptyGoesOutOnceItIsFilled(Client client) {
        listed = List.of(a.base());
        targets = Targets.spread(() -> listed);
        policy.listener(event -> listed = List.of(b.base()));
        Caller caller = open(client);
        listed = List.of();

        assertThat(caller.answerTo(post(a.url("/orders"), "order"))).isEqualTo("b");
        assertThat(b.bodies()).containsExactly("order");
    }

    @OnBothClients
    void aSupplierThatFailsGivesAClearErrorAndSparesOtherHosts(Client client) {
        listed = List.of(a.base());
        targets = Targets.spread(() -> List.copyOf(listed));
        Caller caller = open(client);
        listed = null;
        try {
            assertThatIllegalStateException()
                    .isThrownBy(() -> caller.answerTo(get(a.url("/stock"))))
                    .withMessageStartingWith("The list of targets could not be read");
            assertThat(caller.answerTo(get(c.url("/stock")))).isEqualTo("c");
        } finally {
            listed = List.of(a.base());
        }
    }

    @ParameterizedTest
    @CsvSource({
        "shop.invalid/v1, does not start with http",
        "shop.invalid:8080, does not start with http",
        "//shop.invalid, does not start with http",
        "ftp://shop.invalid, does not start with http",
        "me:secret@shop.invalid, does not start with http",
        "http:shop.invalid, has no valid host and port",
        "http:///v1, has no valid host and port",
        "http://shop.invalid:0, has no valid host and port",
        "http://shop.invalid:65536, has no valid host and port",
        "http://shop.invalid:http, has no valid host and port",
        "https://me:secret@shop.invalid, has a user name or password",
        "https://me:secret@secret@shop.invalid, has a user name or password",
        "https://shop.invalid/v1?key=secret, has a query or a fragment",
        "https://shop.invalid/v1?user=me@home&key=secret, has a query or a fragment",
        "https://shop.invalid/v1#top, has a query or a fragment"
    })
    void aMalformedUriIsRefusedAtOnceWithoutShowingItsSecret(URI base, String fault) {
        targets = Targets.inOrder(List.of(a.base(), base));

        for (Client client : Client.values()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> open(client))
                    .withMessageStartingWith("A target must be a base URI")
                    .withMessageContaining(fault)
                    .withMessageNotContaining("secret");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "https://shop.invalid/v1#token=secret",
        "https://me:secret/secret@shop.invalid",
        "https://me:secret?secret@shop.invalid"
    })
    void aSecretInAFragmentOrInAPasswordThatIsNotEncodedIsHiddenToo(URI base) {
        targets = Targets.inOrder(List.of(base));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> open(Client.FILTER))
                .withMessageNotContaining("secret");
        assertThat(targets.toString()).doesNotContain("secret");
    }

    @OnBothClients
    void aMalformedUriThatIsListedLaterFailsCallsOnlyIfThereIsNoOtherTarget(Client client) {
        listed = List.of(a.base());
        targets = Targets.spread(() -> listed);
        Caller caller = open(client);
        URI malformed = URI.create("me:secret@shop.invalid");

        listed = List.of(malformed);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> caller.answerTo(get(a.url("/stock"))))
                .withMessageContaining("'shop.invalid' does not start with http");
        assertThat(caller.answerTo(get(c.url("/stock")))).isEqualTo("c");

        listed = List.of(malformed, b.base());
        assertThat(Stream.generate(() -> caller.answerTo(get(a.url("/stock")))).limit(20))
                .containsOnly("b");
    }
}

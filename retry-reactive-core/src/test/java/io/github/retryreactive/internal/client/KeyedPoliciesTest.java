package io.github.retryreactive.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.internal.client.KeyedPolicies.Lease;
import io.github.retryreactive.internal.http.Destination;
import java.lang.ref.WeakReference;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeyedPoliciesTest {
    private final KeyedPolicies<Object, Object> policies =
            new KeyedPolicies<>(request -> request, key -> RetryPolicy.builder().build());

    private RetryPolicy callFor(Object key) {
        Lease lease = policies.leaseFor(key);
        lease.release();
        return lease.policy();
    }

    private void callForOthers(int keys) {
        IntStream.range(0, keys).forEach(key -> callFor(new Object()));
    }

    @Test
    void aDestinationIsOneKeyHoweverItIsSpelled() {
        assertThat(keyOf("HTTPS://Example.com")).isEqualTo("https://example.com:443");
        assertThat(keyOf("https://example.com:443/a")).isEqualTo("https://example.com:443");
        assertThat(keyOf("http://example.com")).isEqualTo("http://example.com:80");
        assertThat(Destination.text("http", "::1", 81)).isEqualTo(keyOf("http://[::1]:81"));
    }

    private static String keyOf(String url) {
        Destination destination = Destination.of(URI.create(url));
        return Destination.text(destination.scheme(), destination.host(), destination.port());
    }

    @Test
    void onlyTheKeyUnusedForLongestIsForgotten() {
        RetryPolicy busy = callFor("busy");
        RetryPolicy idle = callFor("idle");
        for (int i = 0; i < KeyedPolicies.CAPACITY - 1; i++) {
            callFor(i);
            assertThat(callFor("busy")).isSameAs(busy);
        }

        assertThat(callFor("idle")).isNotSameAs(idle);
    }

    @Test
    void aPolicyIsKeptUntilItsLastUseEnds() {
        Lease call = policies.leaseFor("busy");
        Lease body = call.another();
        call.release();
        call.release();

        callForOthers(4 * KeyedPolicies.CAPACITY);
        assertThat(callFor("busy")).isSameAs(call.policy());

        body.release();
        callForOthers(KeyedPolicies.CAPACITY);
        assertThat(callFor("busy")).isNotSameAs(call.policy());
    }

    @Test
    void aLateUseOfAForgottenPolicyDoesNotCostItsKeyTheNewOne() {
        Lease old = policies.leaseFor("key");
        old.release();
        callForOthers(KeyedPolicies.CAPACITY);
        Lease inUse = policies.leaseFor("key");

        old.another().release();
        callForOthers(KeyedPolicies.CAPACITY);

        assertThat(callFor("key")).isSameAs(inUse.policy());
    }

    @Test
    void ofAMillionKeysOnlyTheLatestAreKeptEvenIfAllHaveOnePolicy() {
        RetryPolicy shared = RetryPolicy.bulk().build();
        KeyedPolicies<Object, Object> tier = new KeyedPolicies<>(request -> request, key -> shared);
        List<WeakReference<Object>> keys = new ArrayList<>();

        for (int i = 0; i < 1_000_000; i++) {
            Object key = new Object();
            keys.add(new WeakReference<>(key));
            tier.leaseFor(key).release();
        }
        System.gc();

        assertThat(keys.stream().filter(key -> key.get() != null).count()).isEqualTo(KeyedPolicies.CAPACITY);
        assertThat(tier.leaseFor("last").policy()).isSameAs(shared);
    }

    @Test
    void aMissingPolicyIsReportedWithItsDestinationButNeverWithAKey() {
        ClientOptions<String> options =
                new ClientOptions<>(RetryPolicy.builder().build());

        assertThatNullPointerException()
                .isThrownBy(() -> options.withPolicyPerDestination(url -> url, url -> null)
                        .leaseFor("http://a:80"))
                .withMessageContaining("http://a:80");
        assertThatNullPointerException()
                .isThrownBy(
                        () -> options.withPolicyPerKey(key -> key, key -> null).leaseFor("sk-secret"))
                .withMessageContaining("must not be null")
                .withMessageNotContaining("sk-secret");
    }
}

package io.github.retryreactive.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.github.retryreactive.RetryPolicy;
import java.lang.ref.WeakReference;
import org.junit.jupiter.api.Test;

class DestinationPoliciesTest {
    private final DestinationPolicies policies = new DestinationPolicies(
            destination -> RetryPolicy.builder().name(destination).build());

    @Test
    void aDestinationHasOnePolicyHoweverItIsSpelled() {
        RetryPolicy policy = policies.policyFor("HTTPS", "Example.com", -1);

        assertThat(policy.name()).isEqualTo("https://example.com:443");
        assertThat(policies.policyFor("https", "example.com", 443)).isSameAs(policy);
        assertThat(policies.policyFor("http", "example.com", -1).name()).isEqualTo("http://example.com:80");
        assertThat(policies.policyFor("http", "::1", 81)).isSameAs(policies.policyFor("http", "[::1]", 81));
    }

    @Test
    void onlyTheDestinationUnusedForLongestIsForgotten() {
        RetryPolicy busy = policies.policyFor("http", "busy", 80);
        RetryPolicy idle = policies.policyFor("http", "idle", 80);
        for (int i = 0; i < DestinationPolicies.CAPACITY - 1; i++) {
            policies.policyFor("http", "host-" + i, 80);
            assertThat(policies.policyFor("http", "busy", 80)).isSameAs(busy);
        }

        assertThat(policies.policyFor("http", "idle", 80)).isNotSameAs(idle);
    }

    @Test
    void aPolicyWithAPacerIsKeptForAsLongAsACallHoldsIt() {
        DestinationPolicies paced =
                new DestinationPolicies(destination -> RetryPolicy.bulk().build());
        RetryPolicy inUse = paced.policyFor("http", "busy", 80);
        WeakReference<RetryPolicy> idle = new WeakReference<>(paced.policyFor("http", "idle", 80));

        for (int i = 0; i < 4 * DestinationPolicies.CAPACITY; i++) {
            paced.policyFor("http", "host-" + i, 80);
        }
        System.gc();

        assertThat(paced.policyFor("http", "busy", 80)).isSameAs(inUse);
        assertThat(idle.get()).isNull();
    }

    @Test
    void aMissingPolicyIsReportedWithItsDestination() {
        assertThatNullPointerException()
                .isThrownBy(() -> new DestinationPolicies(destination -> null).policyFor("http", "a", 80))
                .withMessageContaining("http://a:80");
    }
}

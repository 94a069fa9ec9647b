package io.github.retryreactive.boot.internal;

import io.github.retryreactive.RetryListener;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Each policy's {@link RecentStops}. This bean exists only together with the endpoint, so other applications count nothing. */
public final class StopCounters {
    private final Map<String, RecentStops> byPolicy = new ConcurrentHashMap<>();

    /** Returns the listener that counts a policy's stops. */
    public RetryListener listenerFor(String policy) {
        return stopsOf(policy);
    }

    Map<String, Object> report(String policy) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("window", RecentStops.WINDOW.toString());
        report.put("byReason", stopsOf(policy).byReason());
        return report;
    }

    private RecentStops stopsOf(String policy) {
        return byPolicy.computeIfAbsent(policy, name -> new RecentStops(System::nanoTime));
    }
}

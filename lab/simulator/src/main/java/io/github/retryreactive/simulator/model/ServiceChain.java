package io.github.retryreactive.simulator.model;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.client.Propagation;
import io.github.retryreactive.internal.loop.CallerScope;
import io.github.retryreactive.internal.loop.Scope;
import io.github.retryreactive.simulator.engine.EventQueue;
import io.github.retryreactive.spi.Decision;
import io.github.retryreactive.spi.RetryCall;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One request through a chain of services that each retry, to a last service that is broken. The services share only
 * headers, which the library's own code writes and reads.
 */
final class ServiceChain {
    static final String DESCRIPTION = """
            One request through a chain of services with 4 attempts each, to a service that answers 503 or hangs.
            The innermost attemptTimeout is 1 s and each caller's is 2.5 s longer, so callers time out first.
            A service does not notice that its caller has gone. Late requests start after the first caller gave up.""";

    private static final long ONE_WAY = Duration.ofMillis(1).toNanos();

    /** What each service has switched on. */
    enum Signals {
        NONE("no signals"),
        UP("RetryWebFilter"),
        BOTH("RetryWebFilter, propagate()");

        final String label;

        Signals(String label) {
            this.label = label;
        }
    }

    /** The requests that reached the broken service, and how many of them nobody was waiting for. */
    record Load(int requests, int late) {}

    private final EventQueue events = new EventQueue();
    private final Signals signals;
    private final boolean hangs;
    private boolean givenUp;
    private int requests;
    private int late;

    private ServiceChain(Signals signals, boolean hangs) {
        this.signals = signals;
        this.hangs = hangs;
    }

    static Load run(int services, Signals signals, boolean hangs) {
        ServiceChain chain = new ServiceChain(signals, hangs);
        chain.serve(services, new Headers(), response -> chain.givenUp = true);
        chain.events.drain();
        return new Load(chain.requests, chain.late);
    }

    /** Handles a request at the service that is this many hops from the broken one. Every answer is a 503. */
    private void serve(int hops, Headers request, Consumer<Headers> respond) {
        Headers response = new Headers();
        if (hops == 0) {
            requests++;
            late += givenUp ? 1 : 0;
            if (!hangs) {
                respond.accept(response);
            }
            return;
        }
        CallerScope record = new CallerScope(
                null, events::now, Propagation.timeLeft(request::get), Propagation.isRetry(request::get));
        Runnable answer = () -> {
            if (signals != Signals.NONE) {
                Propagation.answer(record, 503, response::set);
            }
            respond.accept(response);
        };
        Hop hop = new Hop(hops, answer);
        hop.attemptUnless(hop.call.start(record));
    }

    /** One service's call to the next. */
    private final class Hop {
        private final int hops;
        private final Runnable failed;
        private final RetryCall call;
        private int attemptsEnded;

        Hop(int hops, Runnable failed) {
            this.hops = hops;
            this.failed = failed;
            this.call = RetryPolicy.builder()
                    .maxAttempts(4)
                    .backoff(Backoff.fixed(Duration.ofMillis(100)))
                    .attemptTimeout(Duration.ofMillis(1_000 + 2_500L * (hops - 1)))
                    .noBudget()
                    .build()
                    .calls()
                    .newCall(events::now, error -> error instanceof Unavailable answer ? answer.describe() : null);
        }

        void attemptUnless(Decision.@Nullable Stop refusal) {
            if (refusal != null) {
                failed.run();
                return;
            }
            int attempt = attemptsEnded;
            Headers request = new Headers();
            if (signals == Signals.BOTH) {
                Propagation.write(Objects.requireNonNull(Scope.of(call.currentAttempt())), request::set);
            }
            events.after(call.startTimeout(), () -> end(attempt, null));
            events.after(
                    ONE_WAY,
                    () -> serve(hops - 1, request, response -> events.after(ONE_WAY, () -> end(attempt, response))));
        }

        /** Ends an attempt with its response or its timeout, whichever comes first. */
        private void end(int attempt, @Nullable Headers response) {
            if (attempt != attemptsEnded) {
                return;
            }
            attemptsEnded++;
            Decision decision = response == null ? call.onTimeout() : call.onFailure(new Unavailable(response));
            if (decision instanceof Decision.Retry retry) {
                events.after(retry.delayNanos(), () -> attemptUnless(call.resume(false)));
            } else {
                failed.run();
            }
        }
    }

    private static final class Headers {
        private final Map<String, List<String>> values = new HashMap<>();

        List<String> get(String name) {
            return values.getOrDefault(name, List.of());
        }

        void set(String name, String value) {
            values.put(name, List.of(value));
        }
    }

    private static final class Unavailable extends Exception {
        private static final long serialVersionUID = 1L;

        private final transient Headers headers;

        Unavailable(Headers headers) {
            super("503", null, false, false);
            this.headers = headers;
        }

        HttpFailure describe() {
            return HttpFailure.ofRequest("GET", null).withResponse(503, headers::get);
        }
    }
}

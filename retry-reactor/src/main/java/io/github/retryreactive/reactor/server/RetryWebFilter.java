package io.github.retryreactive.reactor.server;

import io.github.retryreactive.internal.Nanos;
import io.github.retryreactive.internal.client.Propagation;
import io.github.retryreactive.internal.loop.CallerScope;
import io.github.retryreactive.reactor.internal.Scopes;
import io.github.retryreactive.spi.AttemptScope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * A Spring WebFlux server filter that keeps a chain of services from multiplying each other's retries. Declare it as a
 * bean, and call {@code propagate()} on the clients that call your own services.
 *
 * <ul>
 *   <li>If the request says how long its sender will wait, every call made for it treats that as a {@code totalTimeout}.
 *   <li>If the request says that it is a retry, no call made for it is retried or hedged.
 *   <li>If a call made for the request was retried in vain, or was told not to retry, a 5xx response says {@code
 *       x-should-retry: false}.
 * </ul>
 *
 * <p>The filter reaches calls through Reactor's Context, and never cancels or answers a request itself. It sets its
 * response headers whoever writes the response, including an exception handler.
 *
 * <p>The time left is sent as a duration, so clocks need not agree, but each service's deadline is later by the time that
 * the request spent on its way. A failure that the caller's deadline caused does not count against a gate, a budget or a
 * pacer, and does not shorten a hedge's delay. That includes a lower layer or service that refuses early because its pacer
 * has no turn in time. A real error that arrives in time counts as usual.
 *
 * <h2>Rules for a service in another language</h2>
 *
 * <dl>
 *   <dt>{@code x-retry-time-left-ms: 1500} on a request
 *   <dd>The sender waits this many whole milliseconds for the response to begin. Start no call after that. Send what
 *       remains on your own requests, or their timeout if that is shorter.
 *   <dt>{@code x-is-retry: true} on a request
 *   <dd>Do not retry or hedge the calls that you make for it, and send the header on each of them. Also send it on your own
 *       retries and hedges.
 *   <dt>{@code x-should-retry: false} on a 5xx response
 *   <dd>Do not retry, and set it on your own 5xx response. Also set it when you have retried in vain.
 *   <dt>{@code x-retry-time-left-ms: 0} on a 5xx response
 *   <dd>The service failed because the time it was given was too short. Treat that as a timeout. If the limit came from
 *       your caller, do not count it against the service, and set the header on your own 5xx response.
 * </dl>
 *
 * <h2>Other request headers</h2>
 *
 * <ul>
 *   <li>Envoy gives the time left in {@code x-envoy-expected-rq-timeout-ms}, where 0 means no limit. An {@code
 *       x-envoy-attempt-count} above 1 marks a retry.
 *   <li>gRPC gives it in {@code grpc-timeout}, such as {@code 250m}. A {@code grpc-previous-rpc-attempts} above 0 marks a
 *       retry.
 *   <li>Palantir gives it in {@code Expect-Within}, in decimal seconds. It is ignored if {@code Expect-Within-Enforced} is
 *       {@code false}.
 * </ul>
 *
 * <p>A malformed value is ignored. Of several values, the shortest time wins, and one retry mark is enough. A header can
 * only shorten a deadline or remove retries, so the filter accepts them from any caller.
 *
 * <h2>Envoy's deadline</h2>
 *
 * <p>Envoy starts its timer at the end of the request's body. So that deadline counts from when the handler has read the
 * body, and not while a slow upload arrives. Until then, it depends on the body:
 *
 * <ul>
 *   <li>With no body, or a {@code Content-Length} of up to 16 KiB, the deadline counts from the request's arrival. While
 *       the handler is reading, calls get the whole time. An attempt that was already running, as in a {@code @Retried}
 *       handler, keeps its timer.
 *   <li>With a longer or a chunked body, calls have no deadline. An attempt that is already running when the body ends is
 *       not cancelled by the deadline, but later attempts and the calls inside it are.
 * </ul>
 */
public final class RetryWebFilter implements WebFilter, Ordered {
    private final Supplier<Scheduler> clock;

    private RetryWebFilter(Supplier<Scheduler> clock) {
        this.clock = clock;
    }

    /** Returns a filter that tells the time by {@code Schedulers.parallel()}, looked up for each request. */
    public static RetryWebFilter create() {
        return new RetryWebFilter(Schedulers::parallel);
    }

    /** Returns a filter that tells the time by the given scheduler. */
    public static RetryWebFilter create(Scheduler scheduler) {
        Objects.requireNonNull(scheduler, "scheduler");
        return new RetryWebFilter(() -> scheduler);
    }

    /** Comes first, so that the time and the calls of other filters count too. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        return Mono.deferContextual(outer -> filter(exchange, chain, Context.of(outer)));
    }

    private Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain, Context outer) {
        Function<String, List<String>> headers =
                name -> valuesOf(name, exchange.getRequest().getHeaders());
        Scheduler time = clock.get();
        long afterBody = Propagation.timeLeftAfterBody(headers);
        Context context =
                Scopes.open(outer, time, Propagation.timeLeftFromArrival(headers), Propagation.isRetry(headers));
        CallerScope request = (CallerScope) Objects.requireNonNull(Scopes.in(context));
        UploadDeadline upload = afterBody == Nanos.UNLIMITED
                ? null
                : new UploadDeadline(
                        request, time, afterBody, exchange.getRequest().getHeaders());
        ServerHttpResponse response = exchange.getResponse();
        // Not when the chain ends: an exception handler sets the status after every filter has finished.
        response.beforeCommit(() -> Mono.fromRunnable(() -> {
            HttpStatusCode code = response.getStatusCode();
            int status = code == null ? 200 : code.value();
            Propagation.answer(request, status, response.getHeaders()::set);
            if (upload != null && status < 400) {
                upload.scope.onAnswered();
            }
        }));
        return upload == null
                ? chain.filter(exchange).contextWrite(context)
                : chain.filter(upload.watch(exchange)).contextWrite(context.put(AttemptScope.class, upload.scope));
    }

    /** Spring's {@code getValuesAsList} drops quotes, and its other ways to get a list differ between versions 6 and 7. */
    private static List<String> valuesOf(String name, HttpHeaders headers) {
        List<String> found = new ArrayList<>();
        if (headers.getFirst(name) != null) {
            headers.forEach((key, values) -> found.addAll(key.equalsIgnoreCase(name) ? values : List.of()));
        }
        return found;
    }
}

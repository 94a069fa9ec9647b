package io.github.retryreactive.conformance;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.RetryRule;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Completable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.reactivestreams.Publisher;

/** The long form's options, in terms that fit both libraries. */
final class Setup {
    private final RetryPolicy policy;
    private final List<Function<RetryEvent, Publisher<?>>> hooks = new ArrayList<>();
    private Timers timers;
    private boolean retryOnEmpty;
    private Long cost;
    private Publisher<?> refresh;
    Predicate<String> unwanted;
    Function<String, Publisher<String>> itemsAfter;

    Setup(RetryPolicy policy) {
        this.policy = policy;
    }

    Setup scheduler(Timers value) {
        timers = value;
        return this;
    }

    Setup beforeRetry(Function<RetryEvent, Publisher<?>> hook) {
        hooks.add(hook);
        return this;
    }

    /** Refreshes on a 401. */
    Setup refresh(Publisher<?> value) {
        refresh = value;
        return this;
    }

    Setup cost(long value) {
        cost = value;
        return this;
    }

    Setup retryOnEmpty() {
        retryOnEmpty = true;
        return this;
    }

    Setup retryingOn(Predicate<String> value) {
        unwanted = value;
        return this;
    }

    Setup resuming(Function<String, Publisher<String>> value) {
        itemsAfter = value;
        return this;
    }

    ReactorRetry reactor() {
        ReactorRetry retry = ReactorRetry.of(policy);
        retry = refresh == null ? retry : retry.refreshOn(RetryRule.onStatus(401), refresh);
        for (var hook : hooks) {
            retry = retry.beforeRetry(hook);
        }
        retry = timers == null ? retry : retry.scheduler(timers.forReactor());
        retry = cost == null ? retry : retry.cost(cost);
        return retryOnEmpty ? retry.retryOnEmpty() : retry;
    }

    WebClientRetry webClient() {
        WebClientRetry retry = WebClientRetry.of(policy);
        retry = refresh == null ? retry : retry.refreshOn(RetryRule.onStatus(401), refresh);
        for (var hook : hooks) {
            retry = retry.beforeRetry(hook);
        }
        return timers == null ? retry : retry.scheduler(timers.forReactor());
    }

    RetrofitRetry retrofit() {
        RetrofitRetry retry = RetrofitRetry.of(policy);
        retry = refresh == null ? retry : retry.refreshOn(RetryRule.onStatus(401), refresh);
        for (var hook : hooks) {
            retry = retry.beforeRetry(event -> Completable.fromPublisher(hook.apply(event)));
        }
        return timers == null ? retry : retry.scheduler(timers.forRxJava());
    }

    RxRetry rx() {
        RxRetry retry = RxRetry.of(policy);
        retry = refresh == null ? retry : retry.refreshOn(RetryRule.onStatus(401), refresh);
        for (var hook : hooks) {
            retry = retry.beforeRetry(event -> Completable.fromPublisher(hook.apply(event)));
        }
        retry = timers == null ? retry : retry.scheduler(timers.forRxJava());
        retry = cost == null ? retry : retry.cost(cost);
        return retryOnEmpty ? retry.retryOnEmpty() : retry;
    }
}

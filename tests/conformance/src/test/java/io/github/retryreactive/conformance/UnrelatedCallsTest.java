package io.github.retryreactive.conformance;

import static io.github.retryreactive.conformance.Trait.REACTOR;
import static io.github.retryreactive.conformance.Trait.RXJAVA;
import static io.github.retryreactive.conformance.Trait.TRANSFORMER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.conformance.Client.Kind;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.subjects.PublishSubject;
import io.reactivex.rxjava3.subjects.SingleSubject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Calls that are not nested do not reach each other through an exception, a thread or a shared source. */
class UnrelatedCallsTest {
    private static RetryPolicy.Builder quick() {
        return RetryPolicy.builder().backoff(Backoff.fixed(ofMillis(100)));
    }

    private static Single<String> request(Kind kind, Script network, Rig rig) {
        return Single.fromPublisher(Client.ADAPTER.call(kind, network, new Setup(quick().build()), rig.failures));
    }

    @OnSurfaces
    void aConnectionFailsAWriteAndAReadWithOneException(Rig rig) {
        Script read = rig.script("+10 !io", "ok .");
        rig.start(rig.script("+10 !io"), quick().idempotency(Idempotency.NEVER));

        rig.run(read, quick());

        assertThat(read.attempts).hasSize(2);
    }

    @Test
    void orTheWriteWentThroughTheFilter() {
        try (Rig rig = Client.FILTER.rig()) {
            Script read = rig.script("+10 !io", "ok .");
            rig.subscribe(
                    Client.FILTER.call(Kind.POST, rig.script("+10 !io"), new Setup(quick().build()), rig.failures), 1);

            rig.run(read, quick());

            assertThat(read.attempts).hasSize(2);
        }
    }

    @OnSurfaces(REACTOR)
    void oneCallsErrorHandlerFailsAnotherWithTheSameError(Rig rig) {
        assertThat(attemptsOfACallFailedByAHandler(rig, error -> error)).isEqualTo(2);
    }

    @OnSurfaces(TRANSFORMER)
    void orWithAnErrorOfItsOwn(Rig rig) {
        assertThat(attemptsOfACallFailedByAHandler(rig, error -> new IOException()))
                .isEqualTo(2);
    }

    private static int attemptsOfACallFailedByAHandler(Rig rig, UnaryOperator<Throwable> handler) {
        Remote victim = new Remote();
        rig.start(victim, quick());
        Flux<String> write = Flux.from(rig.surface.retry(
                rig.script("+10 !io"), quick().idempotency(Idempotency.NEVER).build()));

        rig.subscribe(write.doOnError(error -> victim.latest().fail(handler.apply(error))), 1);
        rig.runOut();

        return victim.lines.size();
    }

    @OnSurfaces(RXJAVA)
    void anRxSubscribersErrorCallbackFailsAnotherCall(Rig rig) {
        Remote victim = new Remote();
        rig.start(victim, quick());

        var unused = Single.fromPublisher(rig.script("+10 !io"))
                .compose(RxRetry.transformer(quick().build()))
                .subscribe(value -> {}, error -> victim.latest().fail(error));
        rig.runOut();

        assertThat(victim.lines).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void twoPostsThatStallAfterACachedTokenAreEachSentOnce(boolean tracked) {
        try (Rig rig = Client.ADAPTER.rig()) {
            rig.trackSchedulers(tracked);
            Single<String> token =
                    request(Kind.GET, rig.script("+10 token ."), rig).cache();
            List<Script> posts = List.of(rig.script(""), rig.script(""));

            for (Script post : posts) {
                rig.start(
                        token.flatMap(value -> request(Kind.POST, post, rig)).toFlowable(),
                        quick().attemptTimeout(ofSeconds(1)));
            }
            rig.runOut();

            assertThat(posts).allSatisfy(post -> assertThat(post.attempts).hasSize(1));
        }
    }

    @Test
    void withTrackingAWriteAfterACachedTokenCountsForItsOwnCallAlone() {
        try (Rig rig = Client.ADAPTER.rig()) {
            rig.trackSchedulers(true);
            Single<String> token =
                    request(Kind.GET, rig.script("+10 token ."), rig).cache();
            Script read = rig.script("+50 !io", "ok .");
            Script post = rig.script("ok .");

            rig.start(token.flatMapPublisher(value -> read), quick());
            rig.run(
                    token.flatMap(value -> request(Kind.POST, post, rig)).flatMapPublisher(done -> rig.script("!io")),
                    quick());

            assertThat(read.attempts).hasSize(2);
            assertThat(post.attempts).hasSize(1);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSharedQueueDoesNotKeepTheDeadlineOfItsFirstJob(boolean tracked) {
        try (Rig rig = Client.ADAPTER.rig()) {
            rig.trackSchedulers(tracked);
            PublishSubject<Single<String>> queue = PublishSubject.create();
            var results = queue.concatMapSingle(job -> job.onErrorReturnItem("failed"))
                    .test();
            SingleSubject<String> reply = SingleSubject.create();
            Single<String> first = reply.doOnSubscribe(subscription -> queue.onNext(
                    request(Kind.GET, rig.script("+10 first ."), rig).doOnSuccess(reply::onSuccess)));
            Mono<String> underDeadline = ReactorRetry.fromRxJava(first.toFlowable())
                    .single()
                    .contextWrite(ReactorRetry.deadline(ofMillis(50)));

            rig.subscribe(underDeadline, 1);
            queue.onNext(request(Kind.GET, rig.script("+500 second ."), rig));
            queue.onNext(request(Kind.GET, rig.script("!io", "third ."), rig));
            rig.runOut();

            results.assertValues("first", "second", "third");
        }
    }

    @Test
    void withTrackingAWriteBehindSubscribeOnIsNotRepeatedForALaterStep() {
        try (Rig rig = Client.ADAPTER.rig()) {
            rig.trackSchedulers(true);
            Script post = rig.script("+10 ok .");
            Single<String> android = request(Kind.POST, post, rig)
                    .subscribeOn(Schedulers.computation())
                    .observeOn(Schedulers.computation())
                    .flatMap(done -> Single.never());

            rig.run(android.toFlowable(), quick().attemptTimeout(ofSeconds(1)));

            assertThat(post.attempts).hasSize(1);
        }
    }

    @Test
    void withTrackingLayersShareASlotAcrossSubscribeOn() {
        try (Rig rig = Client.ADAPTER.rig()) {
            rig.trackSchedulers(true);
            RetryPolicy policy =
                    quick().pacer(Pacer.builder().maxConcurrency(1).build()).build();
            Single<String> hopped =
                    Single.just("ok").compose(RxRetry.transformer(policy)).subscribeOn(Schedulers.computation());

            assertThat(rig.run(hopped.toFlowable(), new Setup(policy))).isEqualTo(rig.success(0, "ok"));
        }
    }

    @Test
    void trackingKeepsThePluginsThatWereThereAndInstallsItselfOnce() {
        try (Rig rig = Client.ADAPTER.rig()) {
            rig.trackSchedulers(false);
            List<String> hooks = new ArrayList<>();
            RxJavaPlugins.setScheduleHandler(task -> {
                hooks.add("schedule");
                return task;
            });
            RxJavaPlugins.setOnSingleSubscribe((source, observer) -> {
                hooks.add("subscribe");
                return observer;
            });
            RxRetry.trackSchedulers();
            List<Object> installed = List.of(RxJavaPlugins.getScheduleHandler(), RxJavaPlugins.getOnSingleSubscribe());
            RxRetry.trackSchedulers();

            Single.timer(1, TimeUnit.SECONDS).test().dispose();

            assertThat(hooks).containsExactly("subscribe", "schedule");
            assertThat(installed)
                    .containsExactly(RxJavaPlugins.getScheduleHandler(), RxJavaPlugins.getOnSingleSubscribe());
        }
    }
}

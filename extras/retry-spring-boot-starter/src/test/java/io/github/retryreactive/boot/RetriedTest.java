package io.github.retryreactive.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.reactivestreams.Publisher;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.support.GenericApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class RetriedTest {
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(RetryReactiveAutoConfiguration.class))
            .withPropertyValues(
                    "retryreactive.policies.quick.max-attempts=3",
                    "retryreactive.policies.quick.backoff.base=1ms",
                    "retryreactive.policies.writes.backoff.base=1ms",
                    "retryreactive.policies.writes.idempotency=never");

    interface Api {
        @Retried("quick")
        Publisher<Integer> declaredOnInterface();
    }

    /** Each source fails for good unless the method is called again: only every third one succeeds. */
    static class Service implements Api {
        private final AtomicInteger calls = new AtomicInteger();

        int calls() {
            return calls.get();
        }

        private Mono<Integer> next() {
            int call = calls.incrementAndGet();
            return call % 3 == 0 ? Mono.just(call) : Mono.error(new IOException("call " + call));
        }

        @Retried("quick")
        Mono<Integer> mono() {
            return next();
        }

        @Retried("quick")
        Flux<Integer> flux() {
            return next().flux();
        }

        @Override
        public Flux<Integer> declaredOnInterface() {
            return next().flux();
        }

        @Retried("quick")
        Single<Integer> single() {
            return Single.fromPublisher(next());
        }

        @Retried("quick")
        Maybe<Integer> maybe() {
            return Maybe.fromPublisher(next());
        }

        @Retried("quick")
        Completable completable() {
            return Completable.fromPublisher(next());
        }

        @Retried("quick")
        Observable<Integer> observable() {
            return Observable.fromPublisher(next());
        }

        @Retried("quick")
        Flowable<Integer> flowable() {
            return Flowable.fromPublisher(next());
        }

        @Retried("quick")
        Mono<Integer> throwing() throws IOException {
            throw new IOException("call " + calls.incrementAndGet());
        }

        @Retried("quick")
        Mono<Integer> returningNull() {
            return null;
        }

        @Retried("writes")
        Mono<Integer> write() {
            return next();
        }

        @Idempotent
        @Retried("writes")
        Mono<Integer> read() {
            return next();
        }
    }

    @Test
    void theMethodIsCalledAgainForEachAttemptWhateverItsType() {
        application.withBean(Service.class).run(context -> {
            Service service = context.getBean(Service.class);

            assertThat(service.mono().block()).isEqualTo(3);
            assertThat(service.flux().blockLast()).isEqualTo(6);
            assertThat(service.declaredOnInterface().blockLast()).isEqualTo(9);
            assertThat(service.single().blockingGet()).isEqualTo(12);
            assertThat(service.maybe().blockingGet()).isEqualTo(15);
            assertThat(service.observable().blockingSingle()).isEqualTo(18);
            assertThat(service.flowable().blockingSingle()).isEqualTo(21);
            service.completable().blockingAwait();
            assertThat(service.calls()).isEqualTo(24);
        });
    }

    @Test
    void eachSubscriptionIsACallOfItsOwn() {
        application.withBean(Service.class).run(context -> {
            Service service = context.getBean(Service.class);
            Mono<Integer> result = service.mono();

            assertThat(service.calls()).isZero();
            assertThat(result.block()).isEqualTo(3);
            assertThat(result.block()).isEqualTo(6);
        });
    }

    @Test
    void whatTheMethodThrowsFailsTheAttempt() {
        application.withBean(Service.class).run(context -> {
            Mono<Integer> throwing = context.getBean(Service.class).throwing();
            Mono<Integer> returningNull = context.getBean(Service.class).returningNull();

            assertThatThrownBy(throwing::block).hasRootCauseMessage("call 3");
            assertThatThrownBy(returningNull::block).hasMessageEndingWith("Service.returningNull returned null");
        });
    }

    @Test
    void idempotentLetsOneMethodRepeatUnderAPolicyForWrites() {
        application.withBean(Service.class).run(context -> {
            Service service = context.getBean(Service.class);

            assertThat(service.read().block()).isEqualTo(3);
            assertThatThrownBy(service.write()::block).hasRootCauseMessage("call 4");
        });
    }

    @Test
    void anInterfaceProxyIsRetriedToo() {
        application
                .withBean(Api.class, Service::new)
                .withPropertyValues("spring.aop.proxy-target-class=false")
                .run(context -> assertThat(Flux.from(context.getBean(Api.class).declaredOnInterface())
                                .blockLast())
                        .isEqualTo(3));
    }

    static class UnknownPolicy {
        @Retried("quik")
        Mono<String> call() {
            return Mono.empty();
        }
    }

    static class Future {
        @Retried("quick")
        CompletableFuture<String> call() {
            return new CompletableFuture<>();
        }
    }

    static class Final {
        @Retried("quick")
        final Mono<String> call() {
            return Mono.empty();
        }
    }

    static class Contradiction {
        @NoRetry
        @Retried("quick")
        Mono<String> call() {
            return Mono.empty();
        }
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(UnknownPolicy.class, "No retry policy is named 'quik'"),
                Arguments.of(Future.class, "returns java.util.concurrent.CompletableFuture, but must return Mono"),
                Arguments.of(Final.class, "private, static or final"),
                Arguments.of(Contradiction.class, "@NoRetry"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    <T> void aMistakeStopsStartUpEvenOnALazyBean(Class<T> bean, String reason) {
        for (boolean lazy : new boolean[] {false, true}) {
            application
                    .withInitializer(context -> ((GenericApplicationContext) context)
                            .registerBean(bean, definition -> definition.setLazyInit(lazy)))
                    .run(context ->
                            assertThat(context).getFailure().hasMessageContainingAll(bean.getName() + ".call", reason));
        }
    }
}

package io.github.retryreactive.conformance.writes;

import io.github.retryreactive.conformance.writes.MoodyService.Mood;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.subjects.CompletableSubject;
import java.io.IOException;
import java.net.SocketException;
import java.net.URI;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.ForwardingSource;
import okio.Okio;
import okio.Timeout;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpResponse;
import org.springframework.mock.http.client.reactive.MockClientHttpRequest;
import org.springframework.mock.http.client.reactive.MockClientHttpResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Takes requests to a {@link MoodyService} on each library's default scheduler, which a test makes virtual. Answers take
 * from nothing to more than a pipeline's timeout, so timeouts meet every stage of a retry, and often at the same instant.
 */
final class SimulatedNetwork {
    private record Answer(Mood mood, long millis) {
        boolean arrives() {
            return mood != Mood.RESET && mood != Mood.STALL;
        }

        int status() {
            return switch (mood) {
                case UNAVAILABLE -> 503;
                case ERROR -> 500;
                case TURN_AWAY -> 429;
                default -> 200;
            };
        }
    }

    private static final long[] MILLIS = {0, 1, 2, 10, 49, 50, 74, 75, 148, 149, 150, 151};

    private final MoodyService service;
    private final SplittableRandom random = new SplittableRandom(1);

    SimulatedNetwork(MoodyService service) {
        this.service = service;
    }

    private Answer send(String path) {
        Mood mood = service.receive(path);
        return new Answer(mood, mood == Mood.STALL ? MoodyService.STALL_MILLIS : MILLIS[random.nextInt(MILLIS.length)]);
    }

    Mono<ClientHttpResponse> connect(
            HttpMethod method, URI uri, Function<? super ClientHttpRequest, Mono<Void>> write) {
        return write.apply(new MockClientHttpRequest(method, uri))
                .then(Mono.fromCallable(() -> send(uri.getPath())))
                .delayUntil(answer -> Mono.delay(Duration.ofMillis(answer.millis)))
                .flatMap(answer -> {
                    MockClientHttpResponse response = new MockClientHttpResponse(answer.status());
                    if (answer.mood == Mood.CUT) {
                        response.setBody(Flux.error(reset()));
                    } else {
                        response.setBody("ok");
                    }
                    return answer.arrives() ? Mono.just(response) : Mono.error(reset());
                });
    }

    Call newCall(Request request) {
        return new SimulatedCall(request);
    }

    private static IOException reset() {
        return new SocketException("Connection reset");
    }

    private final class SimulatedCall implements Call {
        private final Request request;
        private final CompletableSubject cancelled = CompletableSubject.create();

        SimulatedCall(Request request) {
            this.request = request;
        }

        @Override
        public void enqueue(Callback callback) {
            Answer answer = send(request.url().encodedPath());
            // OkHttp reports a cancellation as a failure, from another thread.
            Completable stopped = cancelled.delay(0, TimeUnit.MILLISECONDS);
            Single.timer(answer.millis, TimeUnit.MILLISECONDS)
                    .map(due -> answer.arrives())
                    .ambWith(stopped.toSingleDefault(false))
                    .doOnSuccess(arrived -> {
                        if (arrived) {
                            callback.onResponse(this, response(answer));
                        } else {
                            callback.onFailure(this, reset());
                        }
                    })
                    .subscribe();
        }

        private Response response(Answer answer) {
            ForwardingSource body = new ForwardingSource(new Buffer().writeUtf8("ok")) {
                @Override
                public long read(Buffer sink, long count) throws IOException {
                    if (answer.mood == Mood.CUT) {
                        throw reset();
                    }
                    return super.read(sink, count);
                }
            };
            return new Response.Builder()
                    .request(request)
                    .protocol(Protocol.HTTP_1_1)
                    .code(answer.status())
                    .message("")
                    .body(ResponseBody.create(Okio.buffer(body), null, -1))
                    .build();
        }

        @Override
        public void cancel() {
            cancelled.onComplete();
        }

        @Override
        public boolean isCanceled() {
            return cancelled.hasComplete();
        }

        @Override
        public Request request() {
            return request;
        }

        @Override
        public Timeout timeout() {
            return Timeout.NONE;
        }

        @Override
        public Response execute() {
            throw new UnsupportedOperationException("Nothing blocks on virtual time");
        }

        @Override
        public boolean isExecuted() {
            throw new UnsupportedOperationException("Retrofit keeps track of this itself");
        }

        @Override
        public Call clone() {
            return new SimulatedCall(request);
        }
    }
}

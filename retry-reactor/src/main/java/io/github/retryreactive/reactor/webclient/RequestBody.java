package io.github.retryreactive.reactor.webclient;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ZeroCopyHttpOutputMessage;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.BodyInserter;
import org.springframework.web.reactive.function.BodyInserters;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One call's request body, sent again byte for byte or not at all.
 *
 * <p>Nothing tells whether an inserter can run twice: a second run over an {@code InputStream} writes nothing, and
 * reports success. So it runs once, and what it writes is recorded for later attempts: a single buffer as a copy, and a
 * stream as itself, good until a connector subscribes to it.
 */
final class RequestBody {
    private final BodyInserter<?, ? super ClientHttpRequest> inserter;
    private final boolean declaredReplayable;

    /** The attempt that has begun to use something that may work only once: first the inserter, then its stream. */
    private final AtomicReference<@Nullable Sending> spentBy = new AtomicReference<>();

    private volatile @Nullable Recording recording;
    private volatile @Nullable Sending last;

    RequestBody(BodyInserter<?, ? super ClientHttpRequest> inserter, boolean declaredReplayable) {
        this.inserter = inserter;
        this.declaredReplayable = declaredReplayable;
    }

    BodyInserter<?, ? super ClientHttpRequest> nextAttempt() {
        if (inserter == BodyInserters.empty()) {
            return inserter;
        }
        Sending sending = new Sending();
        last = sending;
        return sending;
    }

    boolean isSpent() {
        return spentBy.get() != null && !declaredReplayable;
    }

    /** Whether the connector asked for the body's bytes, which it does only once it has a connection. */
    boolean wasTakenInLastAttempt() {
        Sending sending = last;
        return sending != null && sending.taken;
    }

    private static Map<String, List<String>> copyOf(HttpHeaders headers) {
        Map<String, List<String>> copy = new HashMap<>();
        headers.forEach((name, values) -> copy.put(name, List.copyOf(values)));
        return copy;
    }

    /** Writes the body to one attempt's request. */
    private interface Write {
        Mono<Void> to(ClientHttpRequest request, Sending sending);
    }

    /** What the inserter did: the headers that it set, such as the type and length, and its write. */
    private record Recording(Map<String, List<String>> headers, Write write) {}

    /** The body as one attempt sends it. A connector that follows a redirect inserts it more than once. */
    private final class Sending implements BodyInserter<Object, ClientHttpRequest> {
        volatile boolean taken;

        @Override
        public Mono<Void> insert(ClientHttpRequest request, Context context) {
            Recording recorded = recording;
            if (recorded != null && spentBy.get() == null) {
                recorded.headers().forEach(request.getHeaders()::put);
                return recorded.write().to(request, this);
            }
            spend();
            return inserter.insert(
                    request instanceof ZeroCopyHttpOutputMessage
                            ? new FileRecorder(request, this)
                            : new Recorder(request, this),
                    context);
        }

        /** Fails only if an abandoned attempt got to the body after the policy had found it unspent. */
        void spend() {
            Sending earlier = spentBy.compareAndExchange(null, this);
            if (earlier != null && earlier != this && !declaredReplayable) {
                throw new IllegalStateException("The request's body is a stream, and another attempt has used it");
            }
        }

        void takeStream() {
            taken = true;
            spend();
        }

        Mono<DataBuffer> copy(byte[] bytes, ClientHttpRequest request) {
            return Mono.fromSupplier(() -> {
                taken = true;
                return request.bufferFactory().wrap(bytes);
            });
        }

        <T> Flux<T> stream(Publisher<T> source) {
            return Flux.defer(() -> {
                takeStream();
                return source;
            });
        }
    }

    /** Stands between the inserter and the connector's request. */
    private class Recorder extends ClientHttpRequestDecorator {
        private final Sending sending;
        private final Map<String, List<String>> headersBefore;

        Recorder(ClientHttpRequest request, Sending sending) {
            super(request);
            this.sending = sending;
            this.headersBefore = copyOf(request.getHeaders());
        }

        @Override
        public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
            if (!(body instanceof Mono<? extends DataBuffer> single)) {
                return record((request, attempt) -> request.writeWith(attempt.stream(body)));
            }
            return single.map(Buffers::takeBytes)
                    .defaultIfEmpty(new byte[0])
                    .flatMap(bytes -> record((request, attempt) -> request.writeWith(attempt.copy(bytes, request))));
        }

        @Override
        public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
            return record((request, attempt) -> request.writeAndFlushWith(attempt.stream(body)));
        }

        @Override
        public Mono<Void> setComplete() {
            return record((request, attempt) -> request.setComplete());
        }

        final Mono<Void> record(Write write) {
            // Only the first run: a later one, for a redirect or a replayable stream, finds the body spent.
            if (recording == null) {
                Map<String, List<String>> added = copyOf(getHeaders());
                added.entrySet().removeAll(headersBefore.entrySet());
                recording = new Recording(added, write);
                spentBy.compareAndSet(sending, null);
            }
            return write.to(getDelegate(), sending);
        }
    }

    /** Keeps a connector's ability to send a file without copying it. */
    private final class FileRecorder extends Recorder implements ZeroCopyHttpOutputMessage {
        FileRecorder(ClientHttpRequest request, Sending sending) {
            super(request, sending);
        }

        @Override
        public Mono<Void> writeWith(Path file, long position, long count) {
            return record((request, attempt) -> {
                attempt.takeStream();
                return ((ZeroCopyHttpOutputMessage) request).writeWith(file, position, count);
            });
        }
    }
}

package io.github.retryreactive.reactor.webclient;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ZeroCopyHttpOutputMessage;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.web.reactive.function.BodyInserter;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * One call's request body, sent again byte for byte or not at all.
 *
 * <p>Nothing tells whether an inserter can run twice: a second run over an {@code InputStream} writes nothing, and
 * reports success. So it runs once, and what it writes is recorded for later attempts: a single buffer as a copy, and a
 * stream as itself, good until a connector subscribes to it. If the attempt that started the inserter is abandoned, the
 * inserter runs on until it writes, and the next attempt waits for that.
 */
final class RequestBody {
    private final BodyInserter<?, ? super ClientHttpRequest> inserter;
    private final Sinks.One<Recording> recording = Sinks.one();
    private final Disposable.Swap running = Disposables.swap();
    private volatile @Nullable Recording recorded;

    // Guarded by this, so that an attempt cannot take the stream after the policy has found it unspent.
    private boolean started;
    private boolean spent;

    RequestBody(BodyInserter<?, ? super ClientHttpRequest> inserter) {
        this.inserter = inserter;
    }

    Sending forAttempt(Wire wire) {
        return new Sending(wire);
    }

    /** Returns true if a connector has begun to read the stream, or the inserter ended without writing. */
    synchronized boolean isSpent() {
        return spent;
    }

    /** Returns true once the body is known to be a copy, which two attempts can send at the same time. */
    boolean isCopied() {
        Recording known = recorded;
        return known != null && !known.isStream();
    }

    /** Called when the call ends. Stops an inserter that no attempt is waiting for any more. */
    void close() {
        if (recorded == null) {
            running.dispose();
        }
    }

    private void onInserterEnd(@Nullable Throwable error) {
        if (recorded == null) {
            synchronized (this) {
                spent = true;
            }
            Sinks.EmitResult unused = error == null ? recording.tryEmitEmpty() : recording.tryEmitError(error);
        }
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
    private record Recording(Map<String, List<String>> headers, boolean isStream, Write write) {}

    /** The body as one attempt sends it. A connector that follows a redirect inserts it more than once. */
    final class Sending implements BodyInserter<Object, ClientHttpRequest> {
        private final Wire wire;
        private volatile boolean abandoned;
        private volatile boolean tookStream;

        private Sending(Wire wire) {
            this.wire = wire;
        }

        /** From now on, this attempt cannot spend the body. */
        void abandon() {
            synchronized (RequestBody.this) {
                abandoned = true;
            }
        }

        @Override
        public Mono<Void> insert(ClientHttpRequest request, Context context) {
            wire.noteWithBody(request);
            if (tookStream) {
                // A redirect. The connector would run the inserter again without this library too. After a 303 the
                // server has the body already, so it does not matter what is left of it.
                return wire.isGet() ? inserter.insert(request, context) : insertAnew(request, context);
            }
            return Mono.deferContextual(subscriber -> {
                if (!claimInserter()) {
                    return recording.asMono().flatMap(body -> replay(body, request));
                }
                Sinks.Empty<Void> outcome = Sinks.empty();
                Recorder recorder = request instanceof ZeroCopyHttpOutputMessage
                        ? new FileRecorder(request, this)
                        : new Recorder(request, this);
                running.update(Mono.defer(() -> inserter.insert(recorder, context))
                        .doOnSuccess(nothing -> onInserterEnd(null))
                        .doOnError(RequestBody.this::onInserterEnd)
                        .contextWrite(subscriber)
                        .subscribe(null, outcome::tryEmitError, outcome::tryEmitEmpty));
                return outcome.asMono().doOnCancel(recorder::cancel);
            });
        }

        private Mono<Void> insertAnew(ClientHttpRequest request, Context context) {
            RequestBody again = new RequestBody(inserter);
            return again.forAttempt(wire).insert(request, context).doFinally(signal -> again.close());
        }

        private boolean claimInserter() {
            synchronized (RequestBody.this) {
                boolean first = !started;
                started = true;
                return first;
            }
        }

        private Mono<Void> replay(Recording body, ClientHttpRequest request) {
            body.headers().forEach(request.getHeaders()::put);
            return body.write().to(request, this);
        }

        private void takeStream() {
            synchronized (RequestBody.this) {
                if (!tookStream && (abandoned || spent)) {
                    throw new IllegalStateException("The request's body is a stream, and belongs to another attempt");
                }
                spent = true;
                tookStream = true;
            }
            wire.noteBodyTaken();
        }

        private Mono<DataBuffer> copy(byte[] bytes, ClientHttpRequest request) {
            wire.noteBodyOffered();
            return Mono.fromSupplier(() -> {
                wire.noteBodyTaken();
                return request.bufferFactory().wrap(bytes);
            });
        }

        private <T> Flux<T> stream(Publisher<T> source) {
            wire.noteBodyOffered();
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
        private volatile boolean cancelled;

        Recorder(ClientHttpRequest request, Sending sending) {
            super(request);
            this.sending = sending;
            this.headersBefore = copyOf(request.getHeaders());
        }

        @Override
        public Mono<Void> writeWith(Publisher<? extends DataBuffer> body) {
            if (!(body instanceof Mono<? extends DataBuffer> single)) {
                return record(
                        true,
                        (request, attempt) -> request.writeWith(
                                attempt.stream(attempt.wire.streamLength.checked(body, request.getHeaders()))));
            }
            return single.map(Buffers::takeBytes)
                    .defaultIfEmpty(new byte[0])
                    .flatMap(bytes ->
                            record(false, (request, attempt) -> request.writeWith(attempt.copy(bytes, request))));
        }

        @Override
        public Mono<Void> writeAndFlushWith(Publisher<? extends Publisher<? extends DataBuffer>> body) {
            return record(
                    true,
                    (request, attempt) -> request.writeAndFlushWith(
                            attempt.stream(attempt.wire.streamLength.checkedGroups(body, request.getHeaders()))));
        }

        @Override
        public Mono<Void> setComplete() {
            return record(false, (request, attempt) -> request.setComplete());
        }

        final Mono<Void> record(boolean isStream, Write write) {
            Map<String, List<String>> added = copyOf(getHeaders());
            added.entrySet().removeAll(headersBefore.entrySet());
            Recording body = new Recording(added, isStream, write);
            recorded = body;
            Sinks.EmitResult unused = recording.tryEmitValue(body);
            if (cancelled || sending.abandoned) {
                running.dispose();
                return Mono.never();
            }
            return write.to(getDelegate(), sending);
        }

        /** Before the body is recorded, the inserter runs on for the sake of the next attempt. */
        final void cancel() {
            cancelled = true;
            if (recorded != null) {
                running.dispose();
            }
        }
    }

    /** Keeps a connector's ability to send a file without copying it. */
    private final class FileRecorder extends Recorder implements ZeroCopyHttpOutputMessage {
        FileRecorder(ClientHttpRequest request, Sending sending) {
            super(request, sending);
        }

        @Override
        public Mono<Void> writeWith(Path file, long position, long count) {
            return record(true, (request, attempt) -> {
                attempt.takeStream();
                return ((ZeroCopyHttpOutputMessage) request).writeWith(file, position, count);
            });
        }
    }
}

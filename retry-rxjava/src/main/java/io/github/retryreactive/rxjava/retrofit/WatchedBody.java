package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.internal.loop.Decider;
import java.io.IOException;
import java.util.function.Consumer;
import okhttp3.MediaType;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.BufferedSource;
import okio.ForwardingSource;
import okio.Okio;
import org.jspecify.annotations.Nullable;

/** A response's body that reports its end, remembers the connection's failure, and is cut if it is an enormous error. */
final class WatchedBody extends ResponseBody {
    /** Retrofit reads an error body into memory before any adapter sees it. */
    static final long ERROR_BODY_LIMIT = 4 * 1024 * 1024;

    private final ResponseBody body;
    private final long limit;
    private final BufferedSource source;
    private final Runnable onEnd;
    private final @Nullable Decider write;
    private volatile @Nullable IOException failure;
    private volatile boolean beingRead;
    private volatile boolean ended;
    private volatile boolean closed;

    /** The thread that got the response or its latest bytes, or null while a read is waiting for more. */
    private volatile @Nullable Thread served = Thread.currentThread();

    /**
     * @param onEnd runs, perhaps more than once, when the body is read to its end, fails or is closed
     * @param onBroken takes the error of the first read that fails, unless the reader has closed the body
     * @param write the call to tell if the body fails or is cut, because it answers a write
     */
    WatchedBody(
            ResponseBody body,
            boolean ofError,
            Runnable onEnd,
            Consumer<IOException> onBroken,
            @Nullable Decider write) {
        this.write = write;
        this.body = body;
        this.onEnd = onEnd;
        limit = ofError ? ERROR_BODY_LIMIT : Long.MAX_VALUE;
        source = Okio.buffer(new ForwardingSource(body.source()) {
            private long bytesRead;

            @Override
            public long read(Buffer sink, long byteCount) throws IOException {
                served = null;
                beingRead = true;
                reportOpen(); // Each time, since a disposal may have ended it.
                long count = -1;
                try {
                    count = bytesRead == limit ? -1 : super.read(sink, Math.min(byteCount, limit - bytesRead));
                    bytesRead += Math.max(0, count);
                    return count;
                } catch (IOException thrown) {
                    if (failure == null && !closed) {
                        onBroken.accept(thrown);
                    }
                    failure = thrown;
                    if (write != null) {
                        write.onBodyFailed(thrown);
                    }
                    throw thrown;
                } finally {
                    served = Thread.currentThread();
                    if (count < 0 || bytesRead == body.contentLength()) {
                        end();
                    }
                }
            }

            @Override
            public void close() throws IOException {
                closed = true;
                if (isAwaited() && write != null) {
                    write.onWriteCut();
                }
                try {
                    super.close();
                } finally {
                    end();
                }
            }
        });
        if (body.contentLength() == 0) {
            end();
        } else {
            reportOpen();
        }
    }

    /** Leaves the body open, since a subscriber may dispose as it takes its item, and then read. */
    void onDisposed() {
        // A reader that disposes on the thread that was just served has all that it wants.
        if (served == Thread.currentThread()) {
            reportEnd();
        } else if (!ended && write != null) {
            write.onWriteCut();
        }
        if (!beingRead) {
            end();
        }
    }

    /** Returns true if a read is waiting, or another thread has begun to read and not finished. */
    private boolean isAwaited() {
        return beingRead && !ended && served != Thread.currentThread();
    }

    private void end() {
        ended = true;
        reportEnd();
        onEnd.run();
    }

    /** Behind {@code observeOn}, a timeout disposes only the reader's task, and this body never hears of it. */
    private void reportOpen() {
        ended = false;
        if (write != null) {
            write.onBodyOpen(this::isAwaited);
        }
    }

    private void reportEnd() {
        if (write != null) {
            write.onBodyEnd();
        }
    }

    @Nullable
    IOException failure() {
        return failure;
    }

    @Override
    public BufferedSource source() {
        return source;
    }

    @Override
    public @Nullable MediaType contentType() {
        return body.contentType();
    }

    @Override
    public long contentLength() {
        return Math.min(body.contentLength(), limit);
    }
}

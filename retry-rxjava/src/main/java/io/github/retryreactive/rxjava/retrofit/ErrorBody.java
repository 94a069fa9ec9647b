package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.rxjava.internal.RetrofitErrors;
import okhttp3.MediaType;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.BufferedSource;
import okio.ForwardingSource;
import okio.Okio;
import org.jspecify.annotations.Nullable;

/** A buffered error body that starts again when it is closed, so that each rule, and then the caller, can read it. */
final class ErrorBody extends ResponseBody {
    private final @Nullable MediaType contentType;
    private final long contentLength;
    private final Buffer whole = new Buffer();
    private final Buffer unread = new Buffer();
    private @Nullable BufferedSource open;

    /** Takes over the bytes of a body that Retrofit has buffered. */
    ErrorBody(ResponseBody buffered) {
        contentType = buffered.contentType();
        contentLength = buffered.contentLength();
        Buffer bytes = buffered.source().getBuffer();
        whole.write(bytes, bytes.size());
        rewind();
    }

    /** Keeps the source open, since {@code charStream()} holds on to the first one that it gets. */
    synchronized void rewind() {
        if (open != null) {
            open.getBuffer().clear();
        }
        unread.clear();
        whole.copyTo(unread, 0, whole.size());
    }

    synchronized byte[] start() {
        return RetrofitErrors.startOf(whole);
    }

    @Override
    public synchronized BufferedSource source() {
        if (open == null) {
            open = Okio.buffer(new ForwardingSource(unread) {
                @Override
                public void close() {
                    onSourceClosed();
                }
            });
        }
        return open;
    }

    private synchronized void onSourceClosed() {
        open = null;
        rewind();
    }

    @Override
    public void close() {
        rewind();
    }

    @Override
    public @Nullable MediaType contentType() {
        return contentType;
    }

    @Override
    public long contentLength() {
        return contentLength;
    }
}

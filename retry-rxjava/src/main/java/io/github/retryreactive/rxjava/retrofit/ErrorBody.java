package io.github.retryreactive.rxjava.retrofit;

import io.github.retryreactive.http.HttpFailure;
import io.github.retryreactive.internal.client.ClientCall;
import io.github.retryreactive.rxjava.internal.RetrofitErrors;
import io.github.retryreactive.spi.FailureReader;
import okhttp3.MediaType;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okio.Buffer;
import okio.BufferedSource;
import okio.ForwardingSource;
import okio.Okio;
import org.jspecify.annotations.Nullable;

/**
 * A buffered error body that starts again when it is closed, so that each rule, and then the caller, can read it.
 *
 * <p>It also describes its response to an operator above, since it is the one object of ours that can be reached from any
 * {@code HttpException} that is made of the response.
 */
final class ErrorBody extends ResponseBody implements FailureReader {
    private final ClientCall call;
    private final Wire wire;
    private final Response head;
    private final @Nullable MediaType contentType;
    private final long contentLength;
    private final Buffer whole = new Buffer();
    private final Buffer unread = new Buffer();
    private @Nullable BufferedSource open;

    /** Takes over the bytes of a body that Retrofit has buffered. */
    ErrorBody(ResponseBody buffered, ClientCall call, Wire wire, Response head) {
        this.call = call;
        this.wire = wire;
        this.head = head;
        contentType = buffered.contentType();
        contentLength = buffered.contentLength();
        Buffer bytes = buffered.source().getBuffer();
        whole.write(bytes, bytes.size());
        rewind();
    }

    synchronized void rewind() {
        if (open != null) {
            open.getBuffer().clear();
        }
        unread.clear();
        whole.copyTo(unread, 0, whole.size());
    }

    /** Adds the response to the description of its request. */
    synchronized HttpFailure describe(HttpFailure request) {
        return wire.answered(request, head).withBody(RetrofitErrors.startOf(whole));
    }

    @Override
    public HttpFailure read(Throwable error) {
        return describe(call.seenFromAbove());
    }

    @Override
    public synchronized BufferedSource source() {
        if (open == null) {
            open = Okio.buffer(new ForwardingSource(unread) {
                @Override
                public void close() {
                    ErrorBody.this.close();
                }
            });
        }
        return open;
    }

    /** Leaves the source usable, since {@code charStream()} holds on to the first one that it gets. */
    @Override
    public synchronized void close() {
        rewind();
        open = null;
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

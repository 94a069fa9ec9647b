package io.github.retryreactive.rxjava.retrofit;

import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okio.Buffer;
import okio.BufferedSink;
import okio.BufferedSource;
import okio.Okio;

/** Makes a {@link Server} speak just enough HTTP/2 to give each complete request a scripted answer. */
final class Http2 {
    enum Answer {
        OK,
        STALL,
        STALL_IN_BODY,
        REFUSED_STREAM,
        INTERNAL_ERROR,
        /** Says that the request's stream was not processed. */
        GOAWAY_BELOW,
        /** Says that it may have been, and closes the connection. */
        GOAWAY_AFTER
    }

    private static final int DATA = 0;
    private static final int HEADERS = 1;
    private static final int RST_STREAM = 3;
    private static final int SETTINGS = 4;
    private static final int GOAWAY = 7;
    private static final int END_STREAM = 1;
    private static final int END_HEADERS = 4;
    private static final int STATUS_200 = 0x88;

    final AtomicInteger requests = new AtomicInteger();
    final Semaphore arrivals = new Semaphore(0);
    final Semaphore resetsByClient = new Semaphore(0);
    private final List<Answer> script;

    /** Gives these answers in turn, and the last one from then on. */
    Http2(Server server, OkHttpClient.Builder client, Answer... script) {
        this.script = List.of(script);
        client.protocols(List.of(Protocol.H2_PRIOR_KNOWLEDGE));
        server.greeting = this::serve;
    }

    private void serve(Socket socket) throws IOException {
        BufferedSource in = Okio.buffer(Okio.source(socket));
        BufferedSink out = Okio.buffer(Okio.sink(socket));
        in.skip("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".length());
        frame(out, SETTINGS, 0, 0, new Buffer());
        while (true) {
            int lengthAndType = in.readInt();
            int type = lengthAndType & 0xff;
            boolean endsRequest = (in.readByte() & END_STREAM) != 0 && (type == DATA || type == HEADERS);
            int stream = in.readInt();
            in.skip(lengthAndType >>> 8);
            if (type == RST_STREAM) {
                resetsByClient.release();
            } else if (endsRequest) {
                answer(script.get(Math.min(requests.getAndIncrement(), script.size() - 1)), out, stream);
                arrivals.release();
            }
        }
    }

    private static void answer(Answer answer, BufferedSink out, int stream) throws IOException {
        switch (answer) {
            case OK -> {
                answer(Answer.STALL_IN_BODY, out, stream);
                frame(out, DATA, END_STREAM, stream, new Buffer().writeUtf8("ny\""));
            }
            case STALL -> {}
            case STALL_IN_BODY -> {
                frame(out, HEADERS, END_HEADERS, stream, new Buffer().writeByte(STATUS_200));
                frame(out, DATA, 0, stream, new Buffer().writeUtf8("\"sun"));
            }
            case REFUSED_STREAM -> frame(out, RST_STREAM, 0, stream, new Buffer().writeInt(7));
            case INTERNAL_ERROR -> frame(out, RST_STREAM, 0, stream, new Buffer().writeInt(2));
            case GOAWAY_BELOW ->
                frame(out, GOAWAY, 0, 0, new Buffer().writeInt(0).writeInt(0));
            case GOAWAY_AFTER -> {
                frame(out, GOAWAY, 0, 0, new Buffer().writeInt(stream).writeInt(0));
                out.close();
            }
        }
    }

    private static void frame(BufferedSink out, int type, int flags, int stream, Buffer payload) throws IOException {
        out.writeInt(((int) payload.size() << 8) | type)
                .writeByte(flags)
                .writeInt(stream)
                .writeAll(payload);
        out.flush();
    }
}

package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import javax.net.ssl.SSLSocket;

/** A server on loopback for faults below HTTP, which a real HTTP server cannot be made to show. */
final class RawServer implements AutoCloseable {
    private static final int HEADERS = 1;
    private static final int RST_STREAM = 3;
    private static final int SETTINGS = 4;
    private static final int GOAWAY = 7;

    /** What the server does with a connection, which is then closed. */
    interface Handler {
        void handle(Socket connection) throws IOException;
    }

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> connections = new CopyOnWriteArrayList<>();

    RawServer(Handler handler) throws IOException {
        inBackground(listener, () -> {
            while (!listener.isClosed()) {
                Socket connection = listener.accept();
                connections.add(connection);
                inBackground(connection, () -> handler.handle(connection));
            }
        });
    }

    /** Reads the client's first bytes, and closes. */
    static void hangUp(Socket connection) throws IOException {
        int unused = connection.getInputStream().read(new byte[16_384]);
    }

    /** Reads, and never answers. */
    static void stayQuiet(Socket connection) throws IOException {
        connection.getInputStream().readAllBytes();
    }

    /** Answers as a server without TLS does when it gets a handshake. */
    static void speakPlainHttp(Socket connection) throws IOException {
        hangUp(connection);
        connection.getOutputStream().write("HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n".getBytes(US_ASCII));
        stayQuiet(connection);
    }

    /** Answers a handshake with the fatal alert {@code protocol_version}. */
    static void refuseTlsVersion(Socket connection) throws IOException {
        hangUp(connection);
        connection.getOutputStream().write(new byte[] {21, 3, 3, 0, 2, 2, 70});
        stayQuiet(connection);
    }

    /** Speaks enough HTTP/2 to answer each request with the frame that is made for its stream. */
    static Handler http2(IntFunction<byte[]> answer) {
        return plain -> {
            SSLSocket connection = (SSLSocket) Tls.CONTEXT.getSocketFactory().createSocket(plain, null, true);
            connection.setHandshakeApplicationProtocolSelector((socket, offered) -> "h2");
            DataInputStream in = new DataInputStream(connection.getInputStream());
            in.readFully(new byte[24]);
            connection.getOutputStream().write(frame(SETTINGS, 0, 0));
            while (true) {
                int lengthAndType = in.readInt();
                int flags = in.readByte();
                int stream = in.readInt();
                in.readFully(new byte[lengthAndType >>> 8]);
                int type = lengthAndType & 0xff;
                if (type == SETTINGS && flags == 0) {
                    connection.getOutputStream().write(frame(SETTINGS, 1, 0));
                } else if (type == HEADERS) {
                    connection.getOutputStream().write(answer.apply(stream));
                }
            }
        };
    }

    static byte[] resetStream(int stream, int errorCode) {
        return frame(RST_STREAM, 0, stream, errorCode);
    }

    static byte[] goAway(int lastProcessedStream) {
        return frame(GOAWAY, 0, 0, lastProcessedStream, 0);
    }

    private static byte[] frame(int type, int flags, int stream, int... payload) {
        ByteBuffer frame = ByteBuffer.allocate(9 + 4 * payload.length);
        frame.putInt((4 * payload.length) << 8 | type).put((byte) flags).putInt(stream);
        frame.asIntBuffer().put(payload);
        return frame.array();
    }

    String httpsUrl() {
        return "https://127.0.0.1:" + listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket connection : connections) {
            connection.close();
        }
    }

    private interface Work {
        void run() throws IOException;
    }

    private static void inBackground(java.io.Closeable resource, Work work) {
        Thread thread = new Thread(() -> {
            try (resource) {
                work.run();
            } catch (IOException closed) {
                // The client or the test has closed the socket, which is how this thread ends.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}

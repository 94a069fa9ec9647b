package io.github.retryreactive.rxjava.retrofit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import javax.net.ServerSocketFactory;
import okhttp3.Headers;
import okio.Buffer;
import okio.BufferedSource;
import okio.Okio;

/** An HTTP/1.1 server on loopback that can misbehave at any byte. MockWebServer is tied to one version of OkHttp. */
final class Server implements AutoCloseable {
    record Received(String method, String target, Headers headers, String body) {}

    /** Acts on a request. The connection stays open unless this closes it. */
    interface Reply {
        void sendTo(Socket socket) throws IOException;

        default Reply then(Reply next) {
            return socket -> {
                sendTo(socket);
                next.sendTo(socket);
            };
        }
    }

    static final Reply OK = reply(200, "\"sunny\"");
    static final Reply CLOSE = Socket::close;
    static final Reply STALL = socket -> {};
    static final Reply RESET = socket -> {
        socket.setSoLinger(true, 0);
        socket.close();
    };

    private final ServerSocket listener;
    private final Socket placeholder = new Socket();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final Queue<Received> received = new ConcurrentLinkedQueue<>();
    private final Semaphore arrivals = new Semaphore(0);
    private final Semaphore departures = new Semaphore(0);
    private final Semaphore stopped = new Semaphore(0);
    private volatile Function<Received, Reply> handler = request -> OK;

    /** If set, takes over each connection before anything is read. */
    volatile Reply greeting;

    Server() {
        this(ServerSocketFactory.getDefault());
    }

    Server(ServerSocketFactory sockets) {
        try {
            listener = sockets.createServerSocket(0, 256, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    static Reply status(int status, String... headers) {
        return reply(status, "status " + status, headers);
    }

    static Reply reply(int status, String body, String... headers) {
        return head(status, body.getBytes(UTF_8).length, headers).then(raw(body));
    }

    static Reply head(int status, int contentLength, String... headers) {
        return raw("HTTP/1.1 " + status + " Status\r\n" + String.join("\r\n", headers)
                + (headers.length > 0 ? "\r\n" : "") + "Content-Length: " + contentLength + "\r\n\r\n");
    }

    static Reply raw(String text) {
        return socket -> socket.getOutputStream().write(text.getBytes(UTF_8));
    }

    /** Gives these replies in turn, and the last one from then on. */
    void script(Reply... replies) {
        Queue<Reply> left = new ConcurrentLinkedQueue<>(List.of(replies));
        handle(request -> left.size() > 1 ? left.remove() : left.element());
    }

    void handle(Function<Received, Reply> handler) {
        this.handler = handler;
    }

    String url() {
        return "http://127.0.0.1:" + listener.getLocalPort() + "/";
    }

    List<Received> requests() {
        return List.copyOf(received);
    }

    List<String> header(String name) {
        return received.stream().map(request -> request.headers().get(name)).toList();
    }

    void forgetRequests() {
        received.clear();
    }

    void awaitRequest() throws InterruptedException {
        assertThat(arrivals.tryAcquire(30, SECONDS)).as("a request arrives").isTrue();
    }

    void awaitDisconnection() throws InterruptedException {
        assertThat(departures.tryAcquire(30, SECONDS)).as("a connection ends").isTrue();
    }

    void closeConnections() throws IOException {
        for (Socket socket : open) {
            socket.close();
        }
    }

    /** Refuses new connections, and keeps the port so that it does not pass to somebody else. */
    void stopListening() throws IOException {
        listener.close();
        // A listener lives until the call that accepts on it has returned.
        stopped.acquireUninterruptibly();
        placeholder.setReuseAddress(true);
        placeholder.bind(new InetSocketAddress(listener.getInetAddress(), listener.getLocalPort()));
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                open.add(socket);
                threads.execute(() -> serve(socket));
            }
        } catch (IOException closed) {
            stopped.release();
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            socket.setTcpNoDelay(true);
            if (greeting != null) {
                greeting.sendTo(socket);
                return;
            }
            BufferedSource in = Okio.buffer(Okio.source(socket.getInputStream()));
            while (true) {
                Received request = read(in);
                received.add(request);
                Reply reply = handler.apply(request);
                arrivals.release();
                reply.sendTo(socket);
            }
        } catch (IOException ended) {
            departures.release();
        } finally {
            open.remove(socket);
        }
    }

    private static Received read(BufferedSource in) throws IOException {
        String[] start = in.readUtf8LineStrict().split(" ", -1);
        Headers.Builder lines = new Headers.Builder();
        for (String line = in.readUtf8LineStrict(); !line.isEmpty(); line = in.readUtf8LineStrict()) {
            lines.add(line);
        }
        Headers headers = lines.build();
        Buffer body = new Buffer();
        if (headers.get("Content-Length") != null) {
            in.readFully(body, Long.parseLong(headers.get("Content-Length")));
        }
        for (boolean more = headers.get("Transfer-Encoding") != null; more; in.readUtf8LineStrict()) {
            long size = Long.parseLong(in.readUtf8LineStrict(), 16);
            in.readFully(body, size);
            more = size > 0;
        }
        return new Received(start[0], start[1], headers, body.readUtf8());
    }

    @Override
    public void close() throws IOException {
        listener.close();
        placeholder.close();
        closeConnections();
        threads.shutdown();
    }
}

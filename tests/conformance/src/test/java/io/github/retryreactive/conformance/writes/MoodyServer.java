package io.github.retryreactive.conformance.writes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.github.retryreactive.conformance.writes.MoodyService.Mood;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Puts a {@link MoodyService} on loopback. */
final class MoodyServer implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final MoodyService service;

    MoodyServer(MoodyService service) throws IOException {
        this.service = service;
        threads.execute(() -> {
            try {
                while (true) {
                    Socket socket = listener.accept();
                    threads.execute(() -> serve(socket));
                }
            } catch (IOException closed) {
                // The test is over.
            }
        });
    }

    String url() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    private void serve(Socket socket) {
        try (socket) {
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            String line = in.readLine();
            if (line == null) {
                return;
            }
            String path = line.split(" ", 3)[1];
            while (line != null && !line.isEmpty()) {
                line = in.readLine();
            }
            Mood mood = service.receive(path);
            String answer = switch (mood) {
                case OK -> response("200 OK", 2);
                case CUT -> response("200 OK", 100);
                case UNAVAILABLE -> response("503 Service Unavailable", 2);
                case ERROR -> response("500 Internal Server Error", 2);
                case TURN_AWAY -> response("429 Too Many Requests", 2);
                case REDIRECT -> response("303 See Other\r\nLocation: " + url() + path + "/receipt", 2);
                case RESET, STALL -> "";
            };
            socket.getOutputStream().write(answer.getBytes(ISO_8859_1));
            if (mood == Mood.RESET) {
                socket.setSoLinger(true, 0);
            } else if (mood == Mood.STALL) {
                socket.setSoTimeout(MoodyService.STALL_MILLIS);
                in.read();
            }
        } catch (IOException gone) {
            // The client hung up, or the stall is over.
        }
    }

    private static String response(String status, int length) {
        return "HTTP/1.1 " + status + "\r\nConnection: close\r\nContent-Length: " + length + "\r\n\r\nok";
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }
}

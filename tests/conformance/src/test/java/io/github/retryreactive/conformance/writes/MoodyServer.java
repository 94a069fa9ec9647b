package io.github.retryreactive.conformance.writes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A server on loopback that answers each request in one of many bad ways, chosen by the path and by how often it was asked
 * for. A path that ends in {@code dead} never succeeds.
 */
final class MoodyServer implements AutoCloseable {
    private enum Mood {
        UNAVAILABLE,
        ERROR,
        TURN_AWAY,
        RESET,
        STALL,
        /** The rest are successes as far as the headers tell. */
        CUT,
        REDIRECT,
        OK
    }

    private final ServerSocket listener = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, Integer> requests = new ConcurrentHashMap<>();
    private final Map<String, Integer> executions = new ConcurrentHashMap<>();

    MoodyServer() throws IOException {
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

    int requests(String path) {
        return requests.getOrDefault(path, 0);
    }

    /** How often the work behind a path was done. Only a 429 leaves it undone. */
    int executions(String path) {
        return executions.getOrDefault(path, 0);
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
            Mood mood = moodFor(path, requests.merge(path, 1, Integer::sum));
            if (mood != Mood.TURN_AWAY) {
                executions.merge(path, 1, Integer::sum);
            }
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
                // Until a timeout closes the connection; a pipeline that has none sees it closed instead.
                socket.setSoTimeout(400);
                in.read();
            }
        } catch (IOException gone) {
            // The client hung up, or the stall is over.
        }
    }

    private static Mood moodFor(String path, int count) {
        SplittableRandom random = new SplittableRandom(path.hashCode() * 31L + count);
        Mood[] moods = Mood.values();
        if (path.endsWith("dead")) {
            return moods[random.nextInt(List.of(moods).indexOf(Mood.CUT))];
        }
        return random.nextInt(3) == 0 ? Mood.OK : moods[random.nextInt(moods.length)];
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

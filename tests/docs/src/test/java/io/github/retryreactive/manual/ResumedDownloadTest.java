package io.github.retryreactive.manual;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.reactor.webclient.WebClientRetry;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.util.Assert;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;

/** The recipe that resumes a download. Every test also checks that the client closes its connections, and that Netty's buffers are released. */
@ParameterizedClass
@ValueSource(strings = {"netty", "netty under the filter", "jdk under the filter"})
class ResumedDownloadTest {
    private static final JdkClientHttpConnector JDK = new JdkClientHttpConnector();
    private static final int SIZE = 100_000;
    private static final int PART = 15_000;
    private static final byte[] FILE = randomBytes(1);
    private static final byte[] NEW_FILE = randomBytes(2);
    private static final String ETAG = "\"1\"";

    RetryPolicy policy = RetryPolicy.background()
            .noBudget()
            .outlastInnerRetries(true)
            .idleTimeout(ofSeconds(30))
            .build();

    Flux<byte[]> download(String uri) {
        return Flux.defer(() -> {
            var first = new AtomicReference<HttpHeaders>();
            var received = new AtomicLong();
            return get(uri, new HttpHeaders())
                    .doOnNext(response -> first.set(response.getHeaders()))
                    .flatMapMany(ResponseEntity::getBody)
                    .transform(ReactorRetry.of(policy)
                            .transformerResuming(last -> resume(uri, first.get(), received.get())))
                    .doOnNext(bytes -> received.addAndGet(bytes.length));
        });
    }

    Flux<byte[]> resume(String uri, HttpHeaders first, long from) {
        String etag = first.getETag();
        long size = first.getContentLength();
        Assert.state(etag != null && !etag.startsWith("W/"), "Cannot resume");
        String range = "bytes %s-%s/%s".formatted(from, size - 1, size);
        var headers = new HttpHeaders();
        headers.set("Range", "bytes=%s-".formatted(from));
        headers.set("If-Range", etag);
        return get(uri, headers)
                .flatMapMany(response -> response.getBody()
                        .doOnEach(signal -> Assert.state(
                                etag.equals(response.getHeaders().getETag())
                                        && range.equals(response.getHeaders().getFirst("Content-Range")),
                                "Cannot resume")));
    }

    Mono<ResponseEntity<Flux<byte[]>>> get(String uri, HttpHeaders headers) {
        return client.get()
                .uri(uri)
                .headers(all -> all.addAll(headers))
                .header("Accept-Encoding", "identity")
                .retrieve()
                .toEntityFlux(byte[].class);
    }

    private final String connector;
    private final UnpooledByteBufAllocator buffers = new UnpooledByteBufAllocator(false);
    private final EventLoopGroup eventLoop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final ExecutorService serverThreads = Executors.newCachedThreadPool();
    private final List<Request> requests = new CopyOnWriteArrayList<>();
    private final ByteArrayOutputStream saved = new ByteArrayOutputStream();

    /** Has a permit for each byte that the caller got, so that the server can cut a body at an exact place. */
    private final Semaphore delivered = new Semaphore(0);

    private volatile Function<Request, Reply> replies;
    private ServerSocket server;
    private WebClient client;

    ResumedDownloadTest(String connector) {
        this.connector = connector;
    }

    @BeforeEach
    void start() throws IOException {
        policy = policy.toBuilder().backoff(Backoff.fixed(ofMillis(1))).build();
        server = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        serverThreads.execute(this::accept);
        HttpClient netty = HttpClient.newConnection().runOn(eventLoop).option(ChannelOption.ALLOCATOR, buffers);
        WebClient.Builder builder = WebClient.builder()
                .baseUrl("http://127.0.0.1:" + server.getLocalPort())
                .clientConnector(connector.startsWith("jdk") ? JDK : new ReactorClientHttpConnector(netty));
        client = (connector.endsWith("filter")
                        ? builder.filter(WebClientRetry.filter(
                                policy.toBuilder().maxAttempts(2).build()))
                        : builder)
                .build();
    }

    @AfterEach
    void stopAndCheckForLeaks() throws Exception {
        server.close();
        serverThreads.shutdown();
        boolean allClosed = serverThreads.awaitTermination(20, SECONDS);
        eventLoop.shutdownGracefully(0, 1, MINUTES).sync();

        assertThat(allClosed).as("the client closed every connection").isTrue();
        assertThat(buffers.metric().usedHeapMemory() + buffers.metric().usedDirectMemory())
                .as("bytes in buffers that were not released")
                .isZero();
    }

    @Test
    void aFileArrivesExactlyThoughItIsCutMoreOftenThanThePolicyHasAttempts() {
        replies = request -> Reply.from(request.from()).cutAfter(PART);

        save(download("/"));

        assertThat(saved.toByteArray()).isEqualTo(FILE);
        assertThat(requests).map(Request::from).containsExactly(0, 15_000, 30_000, 45_000, 60_000, 75_000, 90_000);
        assertThat(requests.subList(1, 7)).map(Request::ifRange).containsOnly(ETAG);
        assertThat(requests).map(Request::encoding).containsOnly("identity");
    }

    @Test
    void aResumedRequestThatFailsIsRetriedFromTheSamePlace() {
        replies = request -> switch (requests.size()) {
            case 1 -> Reply.from(0).cutAfter(PART);
            case 2 -> Reply.of(503, null, null, new byte[10]);
            case 3 -> Reply.from(request.from()).cutAfter(0);
            default -> Reply.from(request.from());
        };

        save(download("/"));

        assertThat(saved.toByteArray()).isEqualTo(FILE);
        assertThat(requests).map(Request::from).containsExactly(0, PART, PART, PART);
    }

    @Test
    void anOutageThatOutlastsTheFiltersRetriesDoesNotEndTheDownload() {
        replies = request -> switch (requests.size()) {
            case 1 -> Reply.from(0).cutAfter(PART);
            case 2, 3, 4 -> Reply.of(503, null, null, new byte[10]);
            default -> Reply.from(request.from());
        };

        save(download("/"));

        assertThat(saved.toByteArray()).isEqualTo(FILE);
    }

    @Test
    void aDownloadThatDeliveredNothingStartsAgainWithTheNewFile() {
        replies = request -> requests.size() == 1 ? Reply.from(0).cutAfter(0) : Reply.of(200, null, null, NEW_FILE);

        save(download("/"));

        assertThat(saved.toByteArray()).isEqualTo(NEW_FILE);
    }

    @Test
    void eachSubscriptionStartsFromTheFirstByte() {
        replies = request -> request.from() == 0 ? Reply.from(0).cutAfter(PART) : Reply.from(request.from());
        Flux<byte[]> file = download("/");

        save(file);
        saved.reset();
        delivered.drainPermits();
        save(file);

        assertThat(saved.toByteArray()).isEqualTo(FILE);
        assertThat(requests).map(Request::from).containsExactly(0, PART, 0, PART);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"changed", "emptied", "ignores Range", "ignores If-Range", "starts elsewhere", "ends early"})
    void anAnswerThatIsNotTheRestOfTheSameFileIsNeverSplicedOn(String fault) {
        // The bodies stall, so a client that read them to their end would hang.
        Reply wrong = switch (fault) {
            case "changed" -> Reply.of(200, "\"2\"", null, NEW_FILE).stallAfter(PART);
            case "emptied" -> Reply.of(200, "\"2\"", null, new byte[0]);
            case "ignores Range" -> Reply.from(0).stallAfter(PART);
            case "ignores If-Range" ->
                Reply.range("\"2\"", NEW_FILE, PART, SIZE).stallAfter(PART);
            case "starts elsewhere" -> Reply.from(PART - 1).stallAfter(PART);
            default -> Reply.range(ETAG, FILE, PART, 2 * PART);
        };
        replies = request -> request.from() == 0 ? Reply.from(0).cutAfter(PART) : wrong;

        assertThatThrownBy(() -> save(download("/")))
                .isInstanceOf(IllegalStateException.class)
                .hasMessage("Cannot resume");

        assertThat(saved.toByteArray()).isEqualTo(Arrays.copyOf(FILE, PART));
        assertThat(requests).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "W/\"1\""})
    void aFileWithoutAStrongETagIsNotResumed(String etag) {
        replies = request ->
                Reply.of(200, etag.isEmpty() ? null : etag, null, FILE).cutAfter(PART);

        assertThatThrownBy(() -> save(download("/"))).hasMessage("Cannot resume");

        assertThat(saved.toByteArray()).isEqualTo(Arrays.copyOf(FILE, PART));
        assertThat(requests).hasSize(1);
    }

    @Test
    void aBodyThatStallsIsResumedAfterTheIdleTimeout() {
        policy = policy.toBuilder()
                .idleTimeout(ofMillis(100))
                .unlimitedAttempts()
                .build();
        replies = request -> request.from() == 0 ? Reply.from(0).stallAfter(PART) : Reply.from(request.from());

        save(download("/"));

        assertThat(saved.toByteArray()).isEqualTo(FILE);
    }

    @Test
    void aServerThatAlwaysStallsEndsTheDownloadWithATimeout() {
        policy = policy.toBuilder().idleTimeout(ofMillis(100)).maxAttempts(2).build();
        replies = request -> Reply.from(request.from()).stallAfter(request.from() == 0 ? PART : 0);

        assertThatThrownBy(() -> save(download("/"))).hasCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void cancellingTheDownloadClosesItsConnection() {
        replies = request -> Reply.from(0).stallAfter(SIZE - 1);

        save(download("/").take(1));

        assertThat(requests).hasSize(1);
    }

    private void save(Flux<byte[]> file) {
        file.doOnNext(saved::writeBytes)
                .doOnNext(bytes -> delivered.release(bytes.length))
                .blockLast(ofMinutes(1));
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = server.accept();
                serverThreads.execute(() -> serve(socket));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            BufferedReader input = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
            Request request = Request.read(input);
            requests.add(request);
            Reply reply = replies.apply(request);
            socket.getOutputStream().write(reply.head.getBytes(US_ASCII));
            socket.getOutputStream().write(reply.body, 0, reply.sent);
            if (reply.stalls) {
                assertThat(input.read()).as("the client's close").isEqualTo(-1);
            } else if (reply.sent < reply.body.length) {
                assertThat(delivered.tryAcquire(reply.sent, 1, MINUTES)).isTrue();
            }
        } catch (IOException reset) {
            // The client has let go of the connection.
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static byte[] randomBytes(long seed) {
        byte[] bytes = new byte[SIZE];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    private record Request(int from, String ifRange, String encoding) {
        static Request read(BufferedReader input) throws IOException {
            HttpHeaders headers = new HttpHeaders();
            input.readLine();
            for (String line = input.readLine(); line != null && !line.isEmpty(); line = input.readLine()) {
                String[] header = line.split(": ", 2);
                headers.add(header[0], header[1]);
            }
            int from = headers.getRange().isEmpty()
                    ? 0
                    : (int) headers.getRange().get(0).getRangeStart(SIZE);
            return new Request(from, headers.getFirst("If-Range"), headers.getFirst("Accept-Encoding"));
        }
    }

    private static final class Reply {
        final String head;
        final byte[] body;
        final int sent;
        final boolean stalls;

        private Reply(String head, byte[] body, int sent, boolean stalls) {
            this.head = head;
            this.body = body;
            this.sent = Math.min(sent, body.length);
            this.stalls = stalls;
        }

        static Reply of(int status, String etag, String range, byte[] body) {
            String head = "HTTP/1.1 " + status + " \r\nConnection: close\r\nContent-Length: " + body.length + "\r\n"
                    + (etag == null ? "" : "ETag: " + etag + "\r\n")
                    + (range == null ? "" : "Content-Range: " + range + "\r\n")
                    + "\r\n";
            return new Reply(head, body, body.length, false);
        }

        /** Returns the answer of a correct server. */
        static Reply from(int from) {
            return from == 0 ? of(200, ETAG, null, FILE) : range(ETAG, FILE, from, SIZE);
        }

        static Reply range(String etag, byte[] file, int from, int to) {
            return of(206, etag, "bytes " + from + "-" + (to - 1) + "/" + SIZE, Arrays.copyOfRange(file, from, to));
        }

        Reply cutAfter(int bytes) {
            return new Reply(head, body, bytes, false);
        }

        Reply stallAfter(int bytes) {
            return new Reply(head, body, bytes, true);
        }
    }
}

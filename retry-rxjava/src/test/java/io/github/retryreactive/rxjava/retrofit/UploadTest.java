package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.StopReason.BODY_NOT_REPLAYABLE;
import static io.github.retryreactive.rxjava.retrofit.Server.OK;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.retryreactive.StopReason;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.Server.Received;
import io.reactivex.rxjava3.core.Single;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.annotation.Annotation;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import okhttp3.MediaType;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.Buffer;
import okio.BufferedSink;
import okio.GzipSink;
import okio.Okio;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.Converter;
import retrofit2.Retrofit;
import retrofit2.http.Body;
import retrofit2.http.PUT;

/** A body that reads a stream, and does not say that it is one-shot, never reaches the server shortened. */
class UploadTest extends Fixture {
    private interface Writer {
        void writeTo(BufferedSink sink) throws IOException;
    }

    private static RequestBody body(LongSupplier length, Writer writer) {
        return new RequestBody() {
            @Override
            public MediaType contentType() {
                return null;
            }

            @Override
            public long contentLength() {
                return length.getAsLong();
            }

            @Override
            public void writeTo(BufferedSink sink) throws IOException {
                writer.writeTo(sink);
            }
        };
    }

    private static RequestBody stream(String declares) {
        ByteArrayInputStream in = new ByteArrayInputStream("rows".getBytes(UTF_8));
        LongSupplier length = switch (declares) {
            case "length" -> () -> 4;
            case "available" -> in::available;
            default -> () -> -1;
        };
        return body(length, sink -> sink.write(in.readAllBytes()));
    }

    private void assertOnlyTheWholeBodyArrives(Single<String> upload) {
        server.forgetRequests();
        server.script(status(503), OK);

        errorOf(upload);

        assertThat(server.requests())
                .singleElement()
                .extracting(Received::body)
                .asString()
                .contains("rows");
    }

    @ParameterizedTest
    @CsvSource({"true, nothing", "true, length", "true, available", "false, nothing", "false, available"})
    void aSpentStreamStopsTheCallHoweverItIsPassed(boolean tame, String declares) {
        tamed = tame;
        Api api = api();

        for (Single<String> upload : List.of(
                api.put(stream(declares)),
                api.putTyped(stream(declares)),
                api.putPartMap(Map.of("file", stream(declares))))) {
            assertOnlyTheWholeBodyArrives(upload);
            assertThat(events.get(events.size() - 1).stopReason()).contains(BODY_NOT_REPLAYABLE);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theNextRequestDoesNotFillUpABodyThatWasBrokenOff(boolean tame) {
        tamed = tame;
        Api api = api();

        assertOnlyTheWholeBodyArrives(api.put(stream("length")));
        server.script(OK);
        valueOf(api.get());

        assertThat(server.requests()).extracting(Received::body).containsExactly("rows", "");
    }

    @Test
    void closingTheSinkDoesNotCompleteAShortenedBody() {
        Buffer rows = new Buffer().writeUtf8("rows");

        assertOnlyTheWholeBodyArrives(api().put(body(() -> -1, sink -> {
            sink.writeAll(rows);
            sink.close();
        })));
    }

    @Test
    void theErrorNamesTheCure() {
        server.script(status(503), OK);

        assertThat(errorOf(api().put(stream("nothing")))).hasMessageContainingAll("only 0 bytes", "isOneShot()");
    }

    @ParameterizedTest
    @ValueSource(strings = {"nothing", "available"})
    void aTamedClientDoesNotFollowARedirectWithASpentStream(String declares) {
        server.script(status(307, "Location: /elsewhere"), OK);

        errorOf(api().put(stream(declares)));

        assertThat(server.requests()).extracting(Received::body).containsExactly("rows");
    }

    @Test
    void theRestOfAStreamThatWasReadInPartIsNotSent() {
        Buffer rows = new Buffer().writeUtf8("first rows, and more rows");
        AtomicBoolean broke = new AtomicBoolean();

        errorOf(api().put(body(() -> -1, sink -> {
            sink.write(rows, 5);
            if (!broke.getAndSet(true)) {
                throw new IOException("Broken pipe");
            }
            sink.writeAll(rows);
        })));

        assertStopped(BODY_NOT_REPLAYABLE, 1);
        assertThat(server.requests()).isEmpty();
    }

    @Test
    void aBodyThatAnInterceptorReplacesIsNotTrusted() {
        http.addInterceptor(chain -> {
            Buffer copy = new Buffer();
            chain.request().body().writeTo(copy);
            return chain.proceed(
                    chain.request().newBuilder().put(inMemory(copy.readUtf8())).build());
        });

        assertOnlyTheWholeBodyArrives(api().put(stream("nothing")));
    }

    private void compressRequests() {
        http.addInterceptor(chain -> chain.proceed(chain.request()
                .newBuilder()
                .put(body(() -> -1, sink -> {
                    try (BufferedSink zipped = Okio.buffer(new GzipSink(sink))) {
                        chain.request().body().writeTo(zipped);
                    }
                }))
                .build()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void compressionDoesNotHideThatAStreamIsSpent(boolean tame) {
        tamed = tame;
        compressRequests();
        Api api = api();

        for (Single<String> upload :
                List.of(api.put(stream("length")), api.putPartMap(Map.of("file", stream("length"))))) {
            server.forgetRequests();
            server.script(status(503), OK);
            errorOf(upload);

            assertThat(server.requests()).hasSize(1);
            assertThat(events.get(events.size() - 1).stopReason()).contains(BODY_NOT_REPLAYABLE);
        }
    }

    @Test
    void aTamedClientRetriesACompressedBodyThatIsWhole() {
        compressRequests();
        server.script(status(503), OK);

        valueOf(api().put(body(() -> -1, sink -> sink.writeUtf8("rows"))));

        assertThat(server.requests()).hasSize(2);
    }

    @Test
    void aBodyOrPartThatIsMadeAnewMayBeALittleShorter() {
        Iterator<String> readings =
                List.of("t=0.25", "t=0.3", "t=0.25", "t=0.3").iterator();
        RequestBody reading = body(() -> -1, sink -> sink.writeUtf8(readings.next()));
        server.script(status(503), OK, status(503), OK);
        Api api = api();

        valueOf(api.put(reading));
        valueOf(api.putPartMap(Map.of("file", reading)));

        assertThat(server.requests()).hasSize(4);
    }

    @Test
    void whatABodyWritesAroundASpentStreamIsNotEnough() {
        Buffer rows = new Buffer().writeUtf8("rows");

        assertOnlyTheWholeBodyArrives(api().put(body(() -> -1, sink -> {
            sink.writeUtf8("[").writeAll(rows);
            sink.writeUtf8("]");
        })));
    }

    @ParameterizedTest
    @CsvSource({
        "true, false, ATTEMPTS_EXHAUSTED",
        "true, true, ATTEMPTS_EXHAUSTED",
        "false, false, ATTEMPTS_EXHAUSTED",
        "false, true, BODY_NOT_REPLAYABLE"
    })
    void aRefusedConnectionIsRetriedIfNothingCanHaveReadTheStream(boolean tame, boolean intercepted, StopReason reason)
            throws IOException {
        assumeTrue(tame || Integer.getInteger("okhttp.major", 4) > 3, "OkHttp 3 does not report its own resends");
        tamed = tame;
        if (intercepted) {
            compressRequests();
        }
        Api api = api();
        server.stopListening();

        errorOf(api.put(stream("nothing")));

        assertThat(events.get(events.size() - 1).stopReason()).contains(reason);
    }

    @Test
    void anOperatorAboveRepeatsACallWhoseBodyCanBeWrittenAgain() {
        Api api = api(RetrofitRetry.of(policy.build().toBuilder().maxAttempts(1).build()));
        server.script(status(503), OK);

        valueOf(api.put(body(() -> -1, sink -> sink.writeUtf8("rows"))).compose(RxRetry.transformer(policy.build())));

        assertThat(server.requests()).extracting(Received::body).containsExactly("rows", "rows");
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 1"})
    void anOperatorAboveDoesNotCompleteANewCallWithTheSpentStream(boolean tame, int attempts) {
        tamed = tame;
        Api api = api(RetrofitRetry.of(policy.build().toBuilder().maxAttempts(1).build()));
        RequestBody rows = stream("nothing");

        assertOnlyTheWholeBodyArrives(Single.defer(() -> api.put(rows)).compose(RxRetry.transformer(policy.build())));
        assertStopped(BODY_NOT_REPLAYABLE, attempts);
    }

    @ParameterizedTest
    @CsvSource({"true, -1", "true, 4", "false, 4"})
    void aBodyThatCanBeWrittenAgainIsRetried(boolean tame, long length) {
        assumeTrue(tame || Integer.getInteger("okhttp.major", 4) > 3, "OkHttp 3 does not enforce a length safely");
        tamed = tame;
        server.script(status(503), OK);

        valueOf(api().put(body(() -> length, sink -> sink.writeUtf8("rows"))));

        assertThat(server.requests()).extracting(Received::body).containsExactly("rows", "rows");
    }

    @Test
    @SuppressWarnings("deprecation") // The only form that OkHttp 3 has.
    void aFileIsRetriedOnAnyClient(@TempDir Path directory) throws IOException {
        tamed = false;
        server.script(status(503), OK);
        Path file = Files.writeString(directory.resolve("rows.csv"), "rows");

        valueOf(api().put(RequestBody.create((MediaType) null, file.toFile())));

        assertThat(server.requests()).extracting(Received::body).containsExactly("rows", "rows");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @SuppressWarnings("deprecation") // The only form that OkHttp 3 has.
    void aFileThatGrowsIsRetried(boolean tame, @TempDir Path directory) throws IOException {
        tamed = tame;
        server.script(status(503), OK);
        Path file = Files.writeString(directory.resolve("rows.csv"), "rows");
        http.addInterceptor(chain -> {
            Response response = chain.proceed(chain.request());
            Files.writeString(file, "more rows");
            return response;
        });

        valueOf(api().put(RequestBody.create((MediaType) null, file.toFile())));

        assertThat(server.requests()).extracting(Received::body).containsExactly("rows", "more rows");
    }

    interface Streams {
        @PUT("/")
        Single<String> put(@Body InputStream content);
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 1"})
    void aStreamThatAConverterReadsIsSentWholeOrNotAgain(boolean tame, int requests) {
        tamed = tame;
        server.script(status(503), OK);
        Retrofit.Builder retrofit =
                retrofit(retry().callAdapterFactory(), rxAdapter).newBuilder();
        retrofit.converterFactories().add(0, new Converter.Factory() {
            @Override
            public Converter<InputStream, RequestBody> requestBodyConverter(
                    Type type, Annotation[] onParameter, Annotation[] onMethod, Retrofit owner) {
                return in -> inMemory(new String(in.readAllBytes(), UTF_8));
            }
        });

        valueOf(retrofit.build()
                .create(Streams.class)
                .put(new ByteArrayInputStream("rows".getBytes(UTF_8)))
                .materialize());

        assertThat(server.requests())
                .extracting(Received::body)
                .hasSize(requests)
                .containsOnly("rows");
    }
}

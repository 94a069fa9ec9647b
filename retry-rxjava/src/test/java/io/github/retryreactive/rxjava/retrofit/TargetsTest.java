package io.github.retryreactive.rxjava.retrofit;

import static io.github.retryreactive.rxjava.retrofit.Server.STALL;
import static io.github.retryreactive.rxjava.retrofit.Server.reply;
import static io.github.retryreactive.rxjava.retrofit.Server.status;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.github.retryreactive.StopReason;
import io.github.retryreactive.Targets;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.schedulers.Schedulers;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import okhttp3.Cache;
import okhttp3.Dispatcher;
import okhttp3.MultipartBody;
import okhttp3.OkHttpClient;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;

/** What targets do on OkHttp. The rules that WebClient shares are in the conformance tests. */
class TargetsTest extends Fixture {
    private final Server backup = new Server();
    private final Targets<URI> targets =
            Targets.inOrder(List.of(URI.create(server.url()), URI.create(backup.url() + "eu")));

    @AfterEach
    void nothingIsLeftInFlight() throws Exception {
        try (backup) {
            await(() -> targets.status().stream().allMatch(status -> status.inFlight() == 0));
        }
    }

    @Override
    RetrofitRetry retry() {
        return super.retry().targets(targets);
    }

    private List<Long> failures() {
        return targets.status().stream().map(Targets.Status::failures).toList();
    }

    @Test
    void aStreamedBodyThatIsCutCountsAgainstItsTarget() throws IOException {
        server.script(Server.head(200, 100));

        try (ResponseBody body = valueOf(api().stream())) {
            server.closeConnections();
            assertThatIOException().isThrownBy(body::string);
        }

        assertThat(failures()).containsExactly(1L, 0L);
    }

    @Test
    void aReaderThatIsInterruptedDoesNotCountAgainstItsTarget() {
        server.script(Server.head(200, 100));

        try (ResponseBody body = valueOf(api().stream())) {
            Thread.currentThread().interrupt();
            assertThatIOException().isThrownBy(body::string);
        } finally {
            Thread.interrupted();
        }

        assertThat(failures()).containsOnly(0L);
    }

    @Test
    void aClientThatIsNotTamedIsRefused() {
        tamed = false;

        assertThatException()
                .isThrownBy(() -> api().get())
                .havingRootCause()
                .withMessageContaining("targets need Retrofit.Builder.client(RetrofitRetry.tame(client))");
    }

    @Test
    void noTargetIsBlamedIfACallFactoryHidesAClientThatIsNotTamed() {
        OkHttpClient hidden = http.build();
        Api api = new Retrofit.Builder()
                .baseUrl(backup.url() + "eu/")
                .callFactory(request -> hidden.newCall(request))
                .addConverterFactory(converter)
                .addCallAdapterFactory(retry().callAdapterFactory())
                .addCallAdapterFactory(rxAdapter)
                .build()
                .create(Api.class);
        backup.script(status(502));

        errorOf(api.get("stock"));

        assertThat(server.requests()).isEmpty();
        assertThat(failures()).containsOnly(0L);
    }

    @Test
    void interceptorsAndTheResponseShowTheUrlAtTheTarget() {
        List<String> seen = new CopyOnWriteArrayList<>();
        http.addInterceptor(chain -> {
            seen.add(chain.request().url().toString());
            return chain.proceed(chain.request());
        });
        server.script(status(503));

        assertThat(valueOf(api().getResponse()).raw().request().url()).hasToString(backup.url() + "eu/");
        assertThat(seen).containsExactly(server.url(), backup.url() + "eu/");
    }

    @Test
    void aPathThatStartsWithASlashDropsTheBaseUrlsPrefixAndSoIsLeftAlone() {
        baseUrl = backup.url() + "eu/";

        valueOf(api().get("stock"));
        valueOf(api().get("/stock"));

        assertThat(server.requests()).extracting(Server.Received::target).containsExactly("/stock");
        assertThat(backup.requests()).extracting(Server.Received::target).containsExactly("/stock");
    }

    @Test
    void aMultipartBodyMovesOnByteForByte() {
        server.script(status(503));

        valueOf(api().putParts(List.of(MultipartBody.Part.createFormData("name", "value"))));

        assertThat(backup.requests().get(0).body())
                .contains("value")
                .isEqualTo(server.requests().get(0).body());
    }

    @Test
    void aOneShotBodyDoesNotMoveOn() {
        server.script(status(503));

        errorOf(api().put(oneShot("once")));

        assertStopped(StopReason.BODY_NOT_REPLAYABLE, 1);
        assertThat(backup.requests()).isEmpty();
    }

    @Test
    void aStreamedResponseComesWholeFromTheNextTarget() throws IOException {
        server.stopListening();

        assertThat(valueOf(api().stream()).string()).isEqualTo("\"sunny\"");
    }

    @Test
    void anAnswerFromTheCacheSaysNothingAboutItsTarget(@TempDir File directory) throws IOException {
        try (Cache cache = new Cache(directory, 1 << 20)) {
            http.cache(cache);
            server.script(reply(200, "\"stored\"", "Cache-Control: max-age=3600"));
            Api api = api();

            assertThat(errorOf(api.getCached())).hasMessageContaining("504");
            valueOf(api.get());
            assertThat(valueOf(api.get())).isEqualTo("stored");

            assertThat(server.requests()).hasSize(1);
            assertThat(failures()).containsOnly(0L);
            assertThat(events).extracting(event -> event.target().isPresent()).containsExactly(false, true, false);
        }
    }

    /** Leaves five calls hanging at the first target. They have the same base URL as the calls of {@link #onlyTheBackup}. */
    private List<TestObserver<String>> hangFiveCalls() throws InterruptedException {
        http.readTimeout(Duration.ZERO);
        server.script(STALL);
        Api api = api();
        List<TestObserver<String>> calls =
                Stream.generate(() -> api.get().test()).limit(5).toList();
        await(() -> server.requests().size() == 5);
        return calls;
    }

    /** Returns targets whose attempts go to the backup, which has another host name than the base URL. */
    private Targets<URI> onlyTheBackup() {
        http.dns(name -> List.of(InetAddress.getLoopbackAddress()));
        return Targets.inOrder(
                List.of(URI.create(backup.url().replace("127.0.0.1", "backup.invalid")), URI.create(server.url())));
    }

    @Test
    void allTargetsShareTheDispatchersLimitForOneHostUntilItIsRaised() throws InterruptedException {
        List<TestObserver<String>> hanging = hangFiveCalls();
        Dispatcher dispatcher = http.build().dispatcher();

        TestObserver<String> call = api(retry().targets(onlyTheBackup())).get().test();
        assertThat(dispatcher.queuedCallsCount()).isEqualTo(1);
        dispatcher.setMaxRequestsPerHost(dispatcher.getMaxRequests());

        call.await().assertResult("sunny");
        hanging.forEach(TestObserver::dispose);
    }

    @Test
    void synchronousCallsDoNotWaitForTheDispatcher() throws InterruptedException {
        List<TestObserver<String>> hanging = hangFiveCalls();
        rxAdapter = RxJava3CallAdapterFactory.createWithScheduler(Schedulers.io());

        assertThat(valueOf(api(retry().targets(onlyTheBackup())).get())).isEqualTo("sunny");
        hanging.forEach(TestObserver::dispose);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anAttemptThatEndsInTheDispatchersQueueDoesNotCountAgainstItsTarget(boolean timesOut)
            throws InterruptedException {
        List<TestObserver<String>> hanging = hangFiveCalls();
        TestScheduler clock = new TestScheduler();
        Targets<URI> healthy = onlyTheBackup();
        policy.maxAttempts(1).attemptTimeout(ofSeconds(2));

        TestObserver<String> call =
                api(retry().targets(healthy).scheduler(clock)).get().test();
        clock.advanceTimeBy(timesOut ? 2 : 1, SECONDS);
        call.dispose();

        hanging.forEach(TestObserver::dispose);
        assertThat(healthy.status().get(0).failures()).isZero();
    }
}

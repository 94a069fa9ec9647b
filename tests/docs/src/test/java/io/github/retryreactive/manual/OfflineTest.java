package io.github.retryreactive.manual;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.rxjava.RxRetry;
import io.github.retryreactive.rxjava.retrofit.RetrofitRetry;
import io.reactivex.rxjava3.core.Completable;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.core.Single;
import io.reactivex.rxjava3.observers.TestObserver;
import io.reactivex.rxjava3.plugins.RxJavaPlugins;
import io.reactivex.rxjava3.schedulers.TestScheduler;
import io.reactivex.rxjava3.subjects.BehaviorSubject;
import java.io.IOException;
import java.net.SocketException;
import java.util.concurrent.TimeoutException;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Response;
import okhttp3.ResponseBody;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import retrofit2.Retrofit;
import retrofit2.adapter.rxjava3.RxJava3CallAdapterFactory;
import retrofit2.http.GET;
import retrofit2.http.POST;

/** The recipe that waits for a phone's network. A subject stands for Android's callback. */
class OfflineTest {
    private final TestScheduler time = new TestScheduler();
    private final BehaviorSubject<Boolean> network = BehaviorSubject.createDefault(true);
    private final Single<String> request = Single.fromCallable(this::send);
    private RetryPolicy policy =
            RetryPolicy.builder().maxAttempts(2).random(() -> 0.5).build();
    private int attempts;
    private boolean dropsDuringTheNextAttempt;

    private Single<String> whenOnline(Single<String> call, Observable<Boolean> online) {
        Completable connected = online.filter(up -> up).firstOrError().ignoreElement();
        Single<String> result = connected.andThen(
                call.compose(RxRetry.of(policy).beforeRetry(event -> connected).transformer()));
        return result;
    }

    @BeforeEach
    void useVirtualTime() {
        RxJavaPlugins.setComputationSchedulerHandler(real -> time);
    }

    @AfterEach
    void useRealTime() {
        RxJavaPlugins.setComputationSchedulerHandler(null);
    }

    @Test
    void aCallThatBeginsOfflineMakesNoAttemptUntilTheNetworkIsBack() {
        policy = RetryPolicy.interactive().totalTimeout(ofSeconds(3)).build();
        network.onNext(false);

        TestObserver<String> call = whenOnline(request, network).test();
        time.advanceTimeBy(8, HOURS);
        assertThat(attempts).isZero();
        network.onNext(true);

        call.assertResult("sunny");
        assertThat(attempts).isOne();
    }

    @Test
    void aLostNetworkCostsOnlyTheAttemptThatItCut() {
        policy = policy.toBuilder().attemptTimeout(ofSeconds(10)).build();
        dropsDuringTheNextAttempt = true;

        TestObserver<String> call = whenOnline(request, network).test();
        time.advanceTimeBy(8, HOURS);
        network.onNext(false);
        assertThat(attempts).isOne();
        network.onNext(true);

        call.assertResult("sunny");
        assertThat(attempts).isEqualTo(2);
        assertThat(network.hasObservers()).isFalse();
    }

    @Test
    void aFlappingNetworkDoesNotShortenTheBackoff() {
        dropsDuringTheNextAttempt = true;

        TestObserver<String> call = whenOnline(request, network).test();
        network.onNext(true);
        network.onNext(false);
        time.advanceTimeBy(1, SECONDS);
        assertThat(attempts).isOne();
        network.onNext(true);

        call.assertResult("sunny");
    }

    @Test
    void aServerThatIsDownStillUsesUpTheAttempts() {
        TestObserver<String> call =
                whenOnline(Single.error(new IOException()), network).test();
        time.advanceTimeBy(1, SECONDS);

        call.assertFailure(IOException.class);
    }

    @Test
    void disposingOfTheCallStopsWatchingTheNetwork() {
        dropsDuringTheNextAttempt = true;
        TestObserver<String> call = whenOnline(request, network).test();
        time.advanceTimeBy(1, SECONDS);
        assertThat(network.hasObservers()).isTrue();

        call.dispose();

        assertThat(network.hasObservers()).isFalse();
    }

    @Test
    void maxElapsedCountsTheTimeOffline() {
        policy = RetryPolicy.interactive().build();
        dropsDuringTheNextAttempt = true;

        TestObserver<String> call = whenOnline(request, network).test();
        time.advanceTimeBy(1, HOURS);
        network.onNext(true);

        call.assertFailure(SocketException.class);
        assertThat(attempts).isOne();
    }

    @Test
    void totalTimeoutEndsAWaitBetweenAttempts() {
        policy = policy.toBuilder().totalTimeout(ofSeconds(30)).build();
        dropsDuringTheNextAttempt = true;

        TestObserver<String> call = whenOnline(request, network).test();
        time.advanceTimeBy(30, SECONDS);

        call.assertFailure(TimeoutException.class);
        assertThat(network.hasObservers()).isFalse();
    }

    @Test
    void theRetrofitAdapterWaitsWithTheSameHookAndDoesNotRepeatAWrite() {
        Completable connected = network.filter(up -> up).firstOrError().ignoreElement();
        Api api = new Retrofit.Builder()
                .baseUrl("http://127.0.0.1/")
                .client(new OkHttpClient.Builder()
                        .addInterceptor(chain -> new Response.Builder()
                                .request(chain.request())
                                .protocol(Protocol.HTTP_1_1)
                                .code(200)
                                .message("OK")
                                .body(ResponseBody.create(send(), null))
                                .build())
                        .build())
                .addCallAdapterFactory(RetrofitRetry.of(policy)
                        .scheduler(time)
                        .beforeRetry(event -> connected)
                        .callAdapterFactory())
                .addCallAdapterFactory(RxJava3CallAdapterFactory.createSynchronous())
                .build()
                .create(Api.class);

        dropsDuringTheNextAttempt = true;
        TestObserver<Void> read = connected.andThen(api.forecast()).test();
        time.advanceTimeBy(8, HOURS);
        read.assertEmpty();
        network.onNext(true);
        time.triggerActions();
        read.assertResult();

        dropsDuringTheNextAttempt = true;
        connected.andThen(api.order()).test().assertFailure(SocketException.class);
        assertThat(attempts).isEqualTo(3);
    }

    private String send() throws IOException {
        attempts++;
        if (dropsDuringTheNextAttempt) {
            dropsDuringTheNextAttempt = false;
            network.onNext(false);
        }
        if (!network.getValue()) {
            throw new SocketException("Software caused connection abort");
        }
        return "sunny";
    }

    interface Api {
        @GET("forecast")
        Completable forecast();

        @POST("orders")
        Completable order();
    }
}

package example.rxjava;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.rxjava.RxRetry;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;

/** RxJava alone, with no Retrofit. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        if (ClassLoader.getSystemResource("retrofit2/Retrofit.class") != null) {
            throw new AssertionError("Retrofit came along");
        }
        RetryPolicy policy = RetryPolicy.interactive().build();
        AtomicInteger attempts = new AtomicInteger();
        Single<String> flaky = Single.defer(
                () -> attempts.incrementAndGet() % 3 == 0 ? Single.just("ok") : Single.error(new IOException("reset")));

        System.out.println(
                "handler: " + flaky.retryWhen(RxRetry.handler(policy)).blockingGet());
        System.out.println(
                "transformer: " + flaky.compose(RxRetry.transformer(policy)).blockingGet());
    }
}

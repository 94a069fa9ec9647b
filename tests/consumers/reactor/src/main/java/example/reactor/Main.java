package example.reactor;

import io.github.retryreactive.RetryListener;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import java.io.IOException;
import reactor.core.publisher.Mono;

/** Reactor alone, with no Spring. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        if (ClassLoader.getSystemResource("org/springframework/core/SpringVersion.class") != null) {
            throw new AssertionError("Spring came along");
        }
        RetryPolicy policy =
                RetryPolicy.interactive().listener(RetryListener.logging()).build();
        Mono<Integer> flaky = Mono.deferContextual(context -> Mono.just(ReactorRetry.attempt(context)))
                .filter(attempt -> attempt == 3)
                .switchIfEmpty(Mono.error(new IOException("reset")));

        System.out.println(
                "spec: attempt " + flaky.retryWhen(ReactorRetry.spec(policy)).block());
        System.out.println("transformer: attempt "
                + flaky.transform(ReactorRetry.transformer(policy)).block());
    }
}

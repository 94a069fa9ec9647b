package io.github.retryreactive.reactor.webclient;

import static io.github.retryreactive.reactor.webclient.Reply.ok;
import static io.github.retryreactive.reactor.webclient.Reply.status;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.springframework.beans.BeanUtils;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Runs the library on older versions of Spring, whose jars {@code -Pmatrix} copies to {@code target}. */
@Tag("matrix")
class OlderSpringTest extends SocketTest {

    /** What runs on the other version. It is public because another class loader makes it. */
    public static final class Calls implements Function<String, List<String>> {
        @Override
        public List<String> apply(String url) {
            RetryPolicy policy = RetryPolicy.builder()
                    .backoff(Backoff.fixed(Duration.ofMillis(1)))
                    .idleTimeout(Duration.ofMinutes(1))
                    .build();
            WebClient.Builder builder = WebClient.builder().baseUrl(url).clientConnector(new JdkClientHttpConnector());
            List<String> results = new ArrayList<>();
            results.add(builder.build()
                    .get()
                    .retrieve()
                    .bodyToMono(String.class)
                    .transform(ReactorRetry.transformer(policy))
                    .block());
            try {
                WebClientRetry retry =
                        WebClientRetry.of(policy).idempotencyKeys().propagate();
                WebClient client = builder.filter(retry.filter()).build();
                results.add(client.post()
                        .bodyValue("order")
                        .retrieve()
                        .bodyToMono(String.class)
                        .block());
                results.add(retry.serverSentEvents(client::get, String.class)
                        .mapNotNull(ServerSentEvent::data)
                        .blockLast());
            } catch (IllegalStateException refused) {
                results.add(refused.getMessage());
            }
            return results;
        }
    }

    /** Leaves out Netty too, which the library must not need. */
    @SuppressWarnings("unchecked")
    private List<String> resultsOn(String version) throws Exception {
        Reply events = ok("id: 1\ndata: event\n\n").with("Content-Type", "text/event-stream");
        serve(Transport.JDK_HTTP1, status(503), ok("operator"), status(503), ok("filter"), events, status(204, ""));
        List<URL> path = new ArrayList<>();
        for (File jar : new File("target/spring-" + version).listFiles()) {
            path.add(jar.toURI().toURL());
        }
        for (Class<?> type : List.of(
                Calls.class,
                WebClientRetry.class,
                RetryPolicy.class,
                Mono.class,
                Publisher.class,
                Observation.class,
                KeyValue.class,
                LogFactory.class,
                BeanUtils.class)) {
            path.add(type.getProtectionDomain().getCodeSource().getLocation());
        }
        ClassLoader loader =
                closeLater(new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()));
        Object calls = loader.loadClass(Calls.class.getName()).getConstructor().newInstance();
        return ((Function<String, List<String>>) calls).apply(server.url());
    }

    @Test
    void everythingWorksOnSpring62() throws Exception {
        assertThat(resultsOn("6.2")).containsExactly("operator", "filter", "event");
    }

    @Test
    void onSpring61TheOperatorsWorkAndTheFilterIsRefusedByName() throws Exception {
        List<String> results = resultsOn("6.1");

        assertThat(results.get(0)).isEqualTo("operator");
        assertThat(results.get(1)).contains("needs Spring Framework 6.2 or later", "found 6.1");
    }
}

package io.github.retryreactive.examples.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.boot.Retried;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringApplicationAotProcessor;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;

/** Runs the example from the code that Spring generates for a native image, though on the JVM. */
@Tag("long")
public class AheadOfTimeTest {

    public static class Flaky {
        private final AtomicInteger calls = new AtomicInteger();

        @Retried("forecast")
        public Mono<Integer> call() {
            return calls.incrementAndGet() == 1 ? Mono.error(new IOException()) : Mono.just(calls.get());
        }
    }

    public static void main(String[] args) {
        SpringApplication application = new SpringApplication(ForecastApplication.class, Flaky.class);
        try (ConfigurableApplicationContext context =
                application.run("--server.port=0", "--server.shutdown=immediate")) {
            System.out.println(List.of(
                    AotDetector.useGeneratedArtifacts(),
                    context.getBean(Weather.class).today().block(),
                    context.getBean(Flaky.class).call().block(),
                    context.getBean("retriesHealthIndicator", HealthIndicator.class)
                            .health()
                            .getStatus()));
        }
    }

    @Test
    void theGeneratedApplicationRetries(@TempDir Path folder) throws Exception {
        String main = AheadOfTimeTest.class.getName();
        Path sources = folder.resolve("sources");
        String classes = folder.resolve("classes").toString();
        String path = System.getProperty("java.class.path") + File.pathSeparator + classes;

        String processor = SpringApplicationAotProcessor.class.getName();
        run(List.of(
                "java", "-cp", path, processor, main, sources.toString(), folder + "/resources", classes, "g", "a"));
        List<String> compile = new ArrayList<>(List.of("javac", "-proc:none", "-cp", path, "-d", classes));
        try (Stream<Path> files = Files.walk(sources)) {
            files.filter(Files::isRegularFile).forEach(file -> compile.add(file.toString()));
        }
        run(compile);

        assertThat(run(List.of(
                        "java",
                        "-cp",
                        path + File.pathSeparator + folder + "/resources",
                        "-Dspring.aot.enabled=true",
                        main)))
                .contains("[true, Sunny, 2, UP]");
    }

    private static String run(List<String> command) throws IOException, InterruptedException {
        List<String> inThisJdk = new ArrayList<>(command);
        inThisJdk.set(
                0,
                Path.of(System.getProperty("java.home"), "bin", command.get(0)).toString());
        Process process =
                new ProcessBuilder(inThisJdk).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}

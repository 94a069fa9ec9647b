package io.github.retryreactive.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** In a JVM of its own, since whatever the library loads on first use has long been loaded in this one. */
@Tag("long")
class BlockHoundTest {

    @ParameterizedTest
    @EnumSource(names = {"REACTOR", "RXJAVA"})
    void nothingBlocksAnEventLoopButASleepInAListenerIsCaught(Trait library, @TempDir Path directory) throws Exception {
        Path output = directory.resolve("output.txt");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+AllowRedefinitionToAddDeleteMethods",
                        "-XX:+EnableDynamicAgentLoading",
                        "-XX:TieredStopAtLevel=1",
                        "-Djdk.attach.allowAttachSelf",
                        "-cp",
                        System.getProperty("java.class.path"),
                        BlockHoundRun.class.getName(),
                        library.name())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(jvm.waitFor(3, TimeUnit.MINUTES)).as("the JVM has ended").isTrue();
        } finally {
            jvm.destroyForcibly();
        }

        assertThat(Files.readAllLines(output))
                .contains("Flagged: []", "Sleeps flagged in the control: 5")
                .as("the lines of RetryListener.logging()")
                .anyMatch(line -> line.contains("503"));
    }
}

package io.github.retryreactive.toolchains;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import proguard.Configuration;
import proguard.ConfigurationParser;
import proguard.ProGuard;

class ProGuardTest {
    private static final Pattern APPLICATION = Pattern.compile(
            "[/\\\\](retry-reactive-core|retry-rxjava|test-classes|rxjava|reactive-streams|retrofit2|okhttp3|okio|gson"
                    + "|kotlin-stdlib|grpc-api|guava|r2dbc-spi)([/\\\\]|$)");

    /** What any application with Retrofit needs. */
    private static final String APPLICATION_RULES = """
            -keep class **.ShrunkApplication { public static void main(...); }
            -keep interface **.ShrunkApplication$Api, retrofit2.http.** { *; }
            -keepclassmembers enum * { public static **[] values(); }
            -keepattributes Signature,*Annotation*,InnerClasses,EnclosingMethod
            -dontoptimize
            -dontnote **
            -dontwarn **
            """;

    @TempDir
    Path folder;

    @Test
    void withTheRulesInTheJarsEveryFailureIsStillUnderstood() throws Exception {
        String shipped = rulesOf("retry-reactive-core") + rulesOf("retry-rxjava");

        assertThat(shrinkAndRun(shipped))
                .containsExactly(
                        "malformed 1", "busy 3", "adapter-malformed 1", "adapter-busy 3", "pushback 3", "conflict 3");
    }

    /** Shows that the test above can fail. */
    @Test
    void withoutThemTheNamesAreGone() throws Exception {
        assertThat(shrinkAndRun("")).contains("malformed 3", "pushback 1", "conflict 1");
    }

    private static String rulesOf(String module) throws IOException {
        URL rules = ClassLoader.getSystemResource("META-INF/proguard/" + module + ".pro");
        try (InputStream text = rules.openStream()) {
            return new String(text.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private List<String> shrinkAndRun(String libraryRules) throws Exception {
        Path jar = folder.resolve("application.jar");
        StringBuilder rules = new StringBuilder(APPLICATION_RULES + libraryRules + "\n");
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> APPLICATION.matcher(entry).find())
                .forEach(entry ->
                        rules.append("-injars '%s'(!META-INF/**,!**/toolchains/*Test**,**.class)\n".formatted(entry)));
        for (String module : List.of("java.base", "java.logging", "jdk.httpserver")) {
            rules.append("-libraryjars '<java.home>/jmods/%s.jmod'(!**.jar;!module-info.class)\n".formatted(module));
        }
        rules.append("-outjars '%s'\n".formatted(jar));
        Configuration configuration = new Configuration();
        File file = Files.writeString(folder.resolve("rules.pro"), rules).toFile();
        try (ConfigurationParser parser = new ConfigurationParser(file, System.getProperties())) {
            parser.parse(configuration);
        }
        new ProGuard(configuration).execute();

        Path errors = folder.resolve("errors");
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process run = new ProcessBuilder(java, "-cp", jar.toString(), ShrunkApplication.class.getName())
                .redirectError(errors.toFile())
                .start();
        String output = new String(run.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(run.waitFor()).as(Files.readString(errors)).isZero();
        return output.lines().toList();
    }
}

package io.github.retryreactive.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the README and the docs to the code: a snippet is an excerpt of a file that the build compiles. */
class ManualTest {
    private static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();
    private static final Pattern SNIPPET = Pattern.compile("```(?:java|kotlin)\\R(.*?)```", Pattern.DOTALL);
    private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:|#)([^)#]+)[^)]*\\)");
    private static final Pattern SECTION_LINK = Pattern.compile("]\\((?!https?:)([^)#]*)#([^)]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

    /** Without Javadoc, whose examples no compiler sees. */
    private static final List<String> SOURCES = filesEndingIn(ROOT, ".java", ".kt").stream()
            .filter(file -> Stream.of("src/main/java", "src/test/java", "src/test/kotlin")
                    .anyMatch(ROOT.relativize(file).toString().replace('\\', '/')::contains))
            .map(file -> withoutSpace(read(file).replaceAll("(?m)^\\s*(/\\*)?\\*.*$", "")))
            .toList();

    static Stream<Path> pages() {
        return Stream.concat(
                Stream.of(ROOT.resolve("README.md"), ROOT.resolve("CONTRIBUTING.md")),
                filesEndingIn(ROOT.resolve("docs"), ".md").stream());
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyParagraphOfJavaIsCompiled(Path page) {
        List<String> uncompiled = SNIPPET.matcher(read(page))
                .results()
                .flatMap(snippet -> Stream.of(snippet.group(1).split("\\R\\s*\\R")))
                .filter(paragraph -> !isCompiled(withoutSpace(paragraph)))
                .toList();

        assertThat(uncompiled).as("snippets that are in no source file").isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLocalLinkLeadsToAFile(Path page) {
        assertThat(LOCAL_LINK.matcher(read(page)).results().map(link -> page.resolveSibling(link.group(1))))
                .allMatch(Files::exists);
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkToASectionLeadsToAHeading(Path page) {
        List<String> broken = SECTION_LINK
                .matcher(read(page))
                .results()
                .filter(link -> !anchorsIn(link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1)))
                        .contains(link.group(2)))
                .map(MatchResult::group)
                .toList();

        assertThat(broken).isEmpty();
    }

    private static List<String> anchorsIn(Path page) {
        return HEADING.matcher(read(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static boolean isCompiled(String code) {
        return SOURCES.stream().anyMatch(source -> source.contains(code));
    }

    private static String withoutSpace(String text) {
        return text.replaceAll("\\s+", "");
    }

    private static List<Path> filesEndingIn(Path folder, String... suffixes) {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> Stream.of(suffixes).anyMatch(file.toString()::endsWith))
                    .sorted()
                    .toList();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}

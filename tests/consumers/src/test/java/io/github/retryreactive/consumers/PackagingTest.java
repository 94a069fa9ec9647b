package io.github.retryreactive.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleDescriptor.Exports;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Checks what the compiler cannot: it accepts a descriptor that exports too much, or that leaves out a new package. */
class PackagingTest {
    private static final List<String> MODULES = List.of(
            "io.github.retryreactive",
            "io.github.retryreactive.boot",
            "io.github.retryreactive.micrometer",
            "io.github.retryreactive.reactor",
            "io.github.retryreactive.rxjava");

    @ParameterizedTest
    @FieldSource("MODULES")
    void usersSeeEveryPackageThatIsNotInternalAndNoOther(String module) {
        ModuleDescriptor descriptor = find(module).descriptor();

        assertThat(descriptor.exports())
                .filteredOn(exports -> !exports.isQualified())
                .map(Exports::source)
                .as("the unqualified exports in module-info.java")
                .containsExactlyInAnyOrderElementsOf(descriptor.packages().stream()
                        .filter(name -> !(name + ".").contains(".internal."))
                        .toList());
    }

    @ParameterizedTest
    @FieldSource("MODULES")
    void internalPackagesAreExportedOnlyToOurOwnModules(String module) {
        assertThat(find(module).descriptor().exports())
                .flatMap(Exports::targets)
                .isSubsetOf(MODULES);
    }

    /** Returns the module from its jar, or from its classes in a build that stops before packaging. */
    private static ModuleReference find(String module) {
        Path[] ours = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> entry.matches(".*retry-[a-z-]+.(target.classes|[0-9][^/\\\\]*\\.jar)"))
                .map(Path::of)
                .toArray(Path[]::new);
        return ModuleFinder.of(ours).find(module).orElseThrow();
    }
}

package io.github.retryreactive.conformance;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the packages to docs/architecture.md. */
class StructureTest {
    private static final String ROOT = "io.github.retryreactive";
    private static final String[] CORE = {ROOT, ROOT + ".http", ROOT + ".spi", ROOT + ".internal.."};
    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(ROOT);

    @Test
    void theCoresInternalPackagesHaveNoCycles() {
        slices().matching(ROOT + ".internal.(*)..").should().beFreeOfCycles().check(LIBRARY);
    }

    @Test
    void backoffsLimitsAndFailuresKnowNothingOfTheLoopOrOfClients() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..internal.backoff",
                        "..internal.limit",
                        "..internal.pacer",
                        "..internal.routing",
                        "..internal.failure",
                        ROOT + ".http")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..internal.loop", "..internal.client")
                .check(LIBRARY);
    }

    @Test
    void theCoreNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideInAnyPackage(CORE)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(Stream.concat(Stream.of(CORE), Stream.of("java..", "javax..", "org.jspecify..", ""))
                        .toArray(String[]::new))
                .check(LIBRARY);
    }

    @Test
    void adaptersLeaveLimitsAndBackoffsToTheCore() {
        noClasses()
                .that()
                .resideOutsideOfPackages(CORE)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..internal.backoff", "..internal.limit", "..internal.pacer")
                .check(LIBRARY);
    }

    @Test
    void theTwoLibrariesAdaptersAreIndependent() {
        slices().matching(ROOT + ".(reactor|rxjava)..")
                .should()
                .notDependOnEachOther()
                .check(LIBRARY);
    }

    @Test
    void nothingSleepsOrStartsAThread() {
        noClasses()
                .should()
                .callMethod(Thread.class, "sleep", long.class)
                .orShould()
                .callMethod(Thread.class, "start")
                .orShould()
                .dependOnClassesThat(resideInAPackage("java.util.concurrent.locks"))
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Executors.class, java.util.Timer.class, CountDownLatch.class)
                .check(LIBRARY);
    }
}

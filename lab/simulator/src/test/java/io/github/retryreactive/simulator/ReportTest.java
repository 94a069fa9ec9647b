package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
    private static final String TINY_STORM = "storm --rate 10 --before 1s --outage 1s --after 1s --timeout 100ms";

    @TempDir
    Path directory;

    @Test
    void csvGivesEachPolicysLoadAndSuccessesOverTime() {
        assertThat(Output.ofSuccessful(TINY_STORM + " --csv", "--policy", "once, \"only\": attempts=1")
                        .out())
                .isEqualTo("""
                        policy,seconds,requests_per_second,successes_per_second
                        "once, ""only\"\"\",0,10,10
                        "once, ""only\"\"\",1,10,0
                        "once, ""only\"\"\",2,10,10
                        """);
    }

    @Test
    void theReportHoldsItsChartsAndDataAndLoadsNothing() throws IOException {
        assertThat(report("once: attempts=1"))
                .contains(
                        "var uPlot=",
                        "Leon Sorokin",
                        "<td>once</td>",
                        "[[0,10,10],[1,10,0],[2,10,10]]",
                        "data-outage=\"[1,2]\"")
                .doesNotContain("src=", "href=", "@import");
    }

    @Test
    void aPolicysNameStaysText() throws IOException {
        String name = "</script><b>\"mine\"\n%s & $1";
        assertThat(report(name + ": attempts=1"))
                .contains("data-name=\"&lt;/script&gt;&lt;b&gt;&quot;mine&quot;", "&quot;mine&quot; %s &amp; $1</td>")
                .doesNotContain("<b>");
    }

    private String report(String policy) throws IOException {
        Path page = directory.resolve("my report.html");
        Output.ofSuccessful(TINY_STORM, "--policy", policy, "--report", page.toString());
        return Files.readString(page);
    }
}

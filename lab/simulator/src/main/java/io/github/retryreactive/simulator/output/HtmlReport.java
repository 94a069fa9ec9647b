package io.github.retryreactive.simulator.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.springframework.web.util.HtmlUtils;

/** Writes the report. Names and figures go only into escaped text and attributes, from which report.js draws. */
final class HtmlReport {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/";

    private HtmlReport() {}

    static String page(
            String title, List<Table> tables, List<String> notes, List<Series> series, List<Double> outageSeconds)
            throws IOException {
        return """
                <!DOCTYPE html>
                <html lang="en">
                <meta charset="utf-8">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                <title>%1$s</title>
                <style>%2$s</style>
                <h1>%1$s</h1>
                %3$s
                <section id="overview" data-outage="%4$s"></section>
                <section id="policies"></section>
                %5$s
                <script>/* uPlot. %6$s */
                %7$s</script>
                </html>
                """.formatted(
                        escaped(title),
                        resource(UPLOT + "dist/uPlot.min.css") + resource("report.css"),
                        tables.stream().map(HtmlReport::table).collect(joining()) + elements("p", notes),
                        numbers(outageSeconds),
                        series.stream().map(HtmlReport::data).collect(joining("\n")),
                        resource(UPLOT + "LICENSE"),
                        resource(UPLOT + "dist/uPlot.iife.min.js") + resource("report.js"));
    }

    private static String table(Table table) {
        return elements("p", List.of(table.caption())) + "<table><tr>" + elements("th", table.headings()) + "</tr>\n"
                + table.rows().stream()
                        .map(row -> "<tr>" + elements("td", row) + "</tr>\n")
                        .collect(joining())
                + "</table>\n";
    }

    private static String data(Series series) {
        return "<div hidden class=\"series\" data-name=\"%s\" data-columns=\"%s\" data-points=\"%s\"></div>"
                .formatted(
                        escaped(series.name()),
                        escaped(String.join(",", series.columns())),
                        series.points().stream().map(HtmlReport::numbers).collect(joining(",", "[", "]")));
    }

    private static String numbers(List<Double> values) {
        return values.stream().map(Results::plain).collect(joining(",", "[", "]"));
    }

    private static String elements(String tag, List<String> texts) {
        return texts.stream()
                .map(text -> "<" + tag + ">" + escaped(text) + "</" + tag + ">")
                .collect(joining());
    }

    private static String escaped(String text) {
        return HtmlUtils.htmlEscape(text, UTF_8.name());
    }

    private static String resource(String name) throws IOException {
        try (InputStream in = HtmlReport.class.getResourceAsStream(name)) {
            if (in == null) {
                throw new FileNotFoundException(name + " is not on the class path");
            }
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}

package io.github.retryreactive.simulator.output;

import io.github.retryreactive.simulator.engine.NoConvergenceException;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVPrinter;

/** All that one command found. */
public final class Results {
    private static final MathContext DIGITS = new MathContext(9);

    private final List<Table> tables = new ArrayList<>();
    private final List<Series> series = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private boolean converged = true;
    private List<Double> outageSeconds = List.of();

    public void add(Table table) {
        tables.add(table);
    }

    public void add(Series points) {
        series.add(points);
    }

    /** Shades this stretch of time in the report. */
    public void markOutage(double fromSeconds, double toSeconds) {
        outageSeconds = List.of(fromSeconds, toSeconds);
    }

    /** Notes a policy that does not converge, so that the others still get their rows. */
    public <T> Optional<T> attempt(String name, Supplier<T> runs) {
        try {
            return Optional.of(runs.get());
        } catch (NoConvergenceException e) {
            converged = false;
            warn("'" + name + "' did not converge: " + e.getMessage());
            return Optional.empty();
        }
    }

    public void warn(String warning) {
        warnings.add(Text.oneLine(warning));
    }

    public List<String> warnings() {
        return warnings;
    }

    public boolean allConverged() {
        return converged;
    }

    public String markdown() {
        return tables.stream().map(Table::markdown).collect(Collectors.joining("\n"));
    }

    public String csv() throws IOException {
        StringBuilder text = new StringBuilder();
        try (CSVPrinter csv =
                CSVFormat.DEFAULT.builder().setRecordSeparator('\n').get().print(text)) {
            List<String> columns =
                    series.isEmpty() ? Series.OVER_TIME : series.get(0).columns();
            csv.printRecord(Stream.concat(Stream.of("policy"), columns.stream()));
            for (Series one : series) {
                String name = Text.oneLine(one.name());
                for (List<Double> point : one.points()) {
                    csv.printRecord(
                            Stream.concat(Stream.of(name), point.stream().map(Results::plain)));
                }
            }
        }
        return text.toString();
    }

    /** One page that needs no other file and no network. */
    public String html(String title) throws IOException {
        return HtmlReport.page(title, tables, warnings, series, outageSeconds);
    }

    static String plain(double value) {
        return BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros().toPlainString();
    }
}

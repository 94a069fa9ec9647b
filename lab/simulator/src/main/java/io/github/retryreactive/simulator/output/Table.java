package io.github.retryreactive.simulator.output;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A captioned table whose first column names the row. It prints as aligned Markdown, to be read or pasted. */
public final class Table {
    private final String caption;
    private final List<String> headings;
    private final List<List<String>> rows = new ArrayList<>();

    public Table(String caption, String nameHeading, List<String> figureHeadings) {
        this.caption = caption;
        this.headings = row(nameHeading, figureHeadings, figureHeadings.size() + 1);
    }

    /** Figures that are missing show as a dash. */
    public void add(String name, List<String> figures) {
        rows.add(row(name, figures, headings.size()));
    }

    String caption() {
        return caption;
    }

    List<String> headings() {
        return headings;
    }

    List<List<String>> rows() {
        return rows;
    }

    String markdown() {
        List<List<String>> lines = new ArrayList<>(List.of(headings));
        lines.addAll(rows);
        lines.replaceAll(
                cells -> cells.stream().map(cell -> cell.replace("|", "\\|")).toList());
        int[] widths = IntStream.range(0, headings.size())
                .map(column -> lines.stream()
                        .mapToInt(cells -> cells.get(column).length())
                        .reduce(2, Math::max))
                .toArray();
        StringBuilder text = new StringBuilder(caption).append("\n\n");
        for (int i = 0; i < lines.size(); i++) {
            List<String> cells = lines.get(i);
            text.append(line(
                    column -> Text.format("%" + (column == 0 ? "-" : "") + widths[column] + "s", cells.get(column))));
            if (i == 0) {
                text.append(line(column -> "-".repeat(widths[column] - 1) + (column == 0 ? "-" : ":")));
            }
        }
        return text.toString();
    }

    private String line(IntFunction<String> cell) {
        return IntStream.range(0, headings.size()).mapToObj(cell).collect(Collectors.joining(" | ", "| ", " |\n"));
    }

    private static List<String> row(String name, List<String> figures, int length) {
        return IntStream.range(0, length)
                .mapToObj(i -> i == 0 ? Text.oneLine(name) : i <= figures.size() ? figures.get(i - 1) : "-")
                .toList();
    }
}

package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What one command printed. Tests read its tables as a user would. */
record Output(int status, String out, String err) {
    private static final Pattern BAR = Pattern.compile(" *\\| *");

    /** Runs a command line: words that are split at spaces, then arguments that are not. */
    static Output of(String words, String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Simulate.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(Stream.concat(
                                Stream.of(words.split(" ", -1)).filter(word -> !word.isEmpty()), Stream.of(arguments))
                        .toArray(String[]::new));
        return new Output(status, out.toString(), err.toString());
    }

    static Output ofSuccessful(String words, String... arguments) {
        Output output = of(words, arguments);
        assertThat(output.status).as(output.err).isZero();
        return output;
    }

    /** From the first table that has this row and column. */
    String cell(String row, String column) {
        List<String> headings = List.of();
        boolean inTable = false;
        for (String line : out.lines().toList()) {
            List<String> cells = BAR.splitAsStream(line).skip(1).toList();
            headings = inTable ? headings : cells;
            inTable = line.startsWith("|");
            if (inTable && cells.get(0).equals(row) && headings.contains(column)) {
                return cells.get(headings.indexOf(column));
            }
        }
        throw new AssertionError("No '" + column + "' for '" + row + "' in\n" + out);
    }

    /** The number that a cell starts with. */
    double figure(String row, String column) {
        return Double.parseDouble(cell(row, column).replace(",", "").replaceFirst("[ x%].*", ""));
    }

    Output from(String caption) {
        return new Output(status, out.substring(out.indexOf(caption)), err);
    }
}

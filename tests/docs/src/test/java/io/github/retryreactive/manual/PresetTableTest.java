package io.github.retryreactive.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Writes each preset's row from the code, and compares it with the table in docs/policy.md. */
class PresetTableTest {
    private static final Pattern BACKOFF =
            Pattern.compile("(\\w)(\\w+)Jitter\\(base=(\\S+), cap=(\\S+), multiplier=(\\d+)\\.0, floor=PT0S\\)");

    @Test
    void theTableHasEveryPresetAsTheCodeMakesIt() throws IOException, ReflectiveOperationException {
        String page = Files.readString(Path.of("../../docs/policy.md"));
        List<String> rows = new ArrayList<>();
        for (Method method : RetryPolicy.class.getMethods()) {
            if (Modifier.isStatic(method.getModifiers()) && !method.getName().equals("builder")) {
                RetryPolicy preset = ((RetryPolicy.Builder) method.invoke(null)).build();
                rows.add(rowOf(method.getName(), preset));
                preset.budget().ifPresent(budget -> assertThat(budget).hasToString("window(0.1, 0.1, PT1M)"));
            }
        }

        assertThat(page.lines().filter(line -> line.matches("\\| `\\w+\\(\\)` .*")))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(rows);
        assertThat(page).contains("Each budget is a new `window(0.1, 0.1, 60 s)`");
    }

    private static String rowOf(String name, RetryPolicy preset) {
        String cells = String.join(
                " | ",
                "`" + name + "()`",
                preset.maxAttempts().isPresent()
                        ? String.valueOf(preset.maxAttempts().getAsInt())
                        : "Unlimited",
                backoffOf(preset),
                preset.budget().isPresent() ? "Yes" : "No",
                preset.maxElapsed().map(PresetTableTest::text).orElse("None"),
                preset.maxRetryAfter().toDays() > 366 ? "None" : text(preset.maxRetryAfter()),
                String.join(", ", otherSettings(preset)));
        return ("| " + cells).strip() + " |";
    }

    private static String backoffOf(RetryPolicy preset) {
        Matcher parts = BACKOFF.matcher(preset.backoff().toString());
        assertThat(parts.matches()).as("the form of %s", preset.backoff()).isTrue();
        return Character.toUpperCase(parts.group(1).charAt(0)) + parts.group(2) + " jitter, "
                + text(Duration.parse(parts.group(3))) + " to " + text(Duration.parse(parts.group(4)))
                + (parts.group(5).equals("2") ? "" : ", times " + parts.group(5));
    }

    private static List<String> otherSettings(RetryPolicy preset) {
        List<String> settings = new ArrayList<>();
        preset.pacer().ifPresent(pacer -> settings.add(pacer.isAdaptive() ? "Adaptive pacer" : "Pacer"));
        if (preset.idempotency() != Idempotency.BY_METHOD) {
            settings.add("`Idempotency." + preset.idempotency() + "`");
        }
        preset.afterItem().ifPresent(value -> settings.add("`AfterItem." + value + "`"));
        preset.resetAfter().ifPresent(value -> settings.add("`resetAfter` of " + text(value)));
        if (preset.outlastsInnerRetries()) {
            settings.add("`outlastInnerRetries`");
        }
        return settings;
    }

    private static String text(Duration time) {
        long millis = time.toMillis();
        if (millis % 60_000 == 0) {
            return time.toMinutes() + " min";
        }
        return millis % 1000 == 0 ? time.toSeconds() + " s" : millis + " ms";
    }
}

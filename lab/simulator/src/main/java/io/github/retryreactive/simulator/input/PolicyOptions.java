package io.github.retryreactive.simulator.input;

import io.github.retryreactive.simulator.engine.Contender;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which policies to compare. */
public final class PolicyOptions {
    /** A name has no "=", and ends at the first colon. */
    private static final Pattern NAMED = Pattern.compile("([^=:]+):(.*)", Pattern.DOTALL);

    @Option(names = "--preset", paramLabel = "NAME", description = "interactive, background, bulk or reconnecting.")
    private @Nullable String preset;

    @Option(
            names = "--backoff",
            paramLabel = "FORM",
            description = {
                "none, fixed:DELAY, or FORM:BASE:CAP for exponential, equal, full, decorrelated,"
                        + " proportional (then :SPREAD) and reactor (Retry.backoff; then :JITTER)."
                        + " Values left out are the model's."
            })
    private @Nullable String backoff;

    @Option(names = "--attempts", paramLabel = "N", description = "Counts the first; or unlimited.")
    private @Nullable String attempts;

    @Option(names = "--max-elapsed", paramLabel = "TIME", description = "No retry starts after this long.")
    private @Nullable String maxElapsed;

    @Option(
            names = "--budget",
            paramLabel = "FORM",
            description =
                    "none, ratio:RATIO:BURST, window:RATIO:MIN_PER_SECOND:TIME, refunding (with the values of window)"
                            + " or token-bucket:TOKENS:RATIO.")
    private @Nullable String budget;

    @Option(names = "--gate", paramLabel = "KIND", description = "none, breaker or throttle.")
    private @Nullable String gate;

    @Option(
            names = "--pacer",
            paramLabel = "FORM",
            description = "none, adaptive, rate:N:TIME, concurrency:N or limits:N:TIME:CONCURRENCY.")
    private @Nullable String pacer;

    @Option(names = "--layers", paramLabel = "N", description = "Nests this many retry loops.")
    private @Nullable String layers;

    @Option(names = "--wrap", description = "Sets wrapFinalError() on each layer.")
    private boolean wrap;

    @Option(
            names = "--policy",
            paramLabel = "SETTINGS",
            description = "Compares these policies, and not the model's own. Repeat it, each with the settings above,"
                    + " as in 'mine: interactive attempts=4 gate=breaker'. Without it, the options above add one row.")
    private List<String> policies = new ArrayList<>();

    /** Whether the model's own rows are wanted. */
    public boolean keepsReference() {
        return policies.isEmpty();
    }

    public boolean isEmpty() {
        return policies.isEmpty() && sharedSettings().isEmpty();
    }

    /** The rows that the user asked for, after the model's own unless they replace them. */
    public List<Contender> contenders(PolicyParser parser, List<Contender> reference) {
        String shared = sharedSettings();
        List<Contender> contenders = new ArrayList<>(keepsReference() ? reference : List.of());
        if (keepsReference() && !shared.isEmpty()) {
            contenders.add(parser.parse("Your policy", shared));
        }
        for (String policy : policies) {
            Matcher named = NAMED.matcher(policy);
            String name = (named.matches() ? named.group(1) : policy).strip();
            if (name.isEmpty()) {
                throw new IllegalArgumentException("--policy needs a preset or settings, such as 'attempts=3'");
            }
            contenders.add(parser.parse(name, shared + " " + (named.matches() ? named.group(2) : policy)));
        }
        return contenders;
    }

    private String sharedSettings() {
        return Stream.of(
                        word("preset", preset),
                        word("backoff", backoff),
                        word("attempts", attempts),
                        word("max-elapsed", maxElapsed),
                        word("budget", budget),
                        word("gate", gate),
                        word("pacer", pacer),
                        word("layers", layers),
                        word("wrap", wrap ? "true" : null))
                .collect(Collectors.joining());
    }

    private static String word(String setting, @Nullable String value) {
        return value == null ? "" : setting + "=" + value.replace(" ", "") + ", ";
    }
}

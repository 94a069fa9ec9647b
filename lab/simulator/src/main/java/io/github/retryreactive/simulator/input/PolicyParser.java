package io.github.retryreactive.simulator.input;

import io.github.retryreactive.Backoff;
import io.github.retryreactive.Gate;
import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryBudget;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.ReactorBackoff;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Reads settings such as {@code interactive attempts=4 gate=breaker}. What they leave out comes from their preset, or
 * else from the model's defaults, which are this record's components.
 */
public record PolicyParser(String attempts, Duration base, Duration cap) {
    private static final int MOST_LAYERS = 20;
    private static final Pattern BETWEEN_WORDS = Pattern.compile("\\s|,(?!\\d)");

    /** Of two values for one setting, the later wins. */
    public Contender parse(String name, String settings) {
        Map<String, String> values = new LinkedHashMap<>();
        BETWEEN_WORDS
                .splitAsStream(settings.replaceAll("\\s*=\\s*", "="))
                .filter(word -> !word.isEmpty())
                .map(word -> (word.contains("=") ? word : "preset=" + word).split("=", 2))
                .forEach(pair -> values.put(pair[0].toLowerCase(Locale.ROOT), pair[1]));
        try {
            return contender(name, values);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("Policy '" + name + "': " + e.getMessage(), e);
        }
    }

    private Contender contender(String name, Map<String, String> values) {
        String preset = values.remove("preset");
        if (preset == null) {
            values.putIfAbsent("attempts", attempts);
            values.putIfAbsent("backoff", "full");
        }
        Supplier<RetryPolicy.Builder> start = preset == null ? RetryPolicy::builder : preset(Form.of(preset));
        String layers = values.remove("layers");
        List<Consumer<RetryPolicy.Builder>> steps = new ArrayList<>();
        values.forEach((setting, value) -> {
            try {
                Consumer<RetryPolicy.Builder> step = step(setting, value);
                step.accept(start.get());
                steps.add(step);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(setting + ": " + e.getMessage(), e);
            }
        });
        Supplier<RetryPolicy.Builder> recipe = () -> {
            RetryPolicy.Builder builder = start.get();
            steps.forEach(step -> step.accept(builder));
            return builder;
        };
        // Lets the library refuse impossible settings now, before anything runs.
        recipe.get().build();
        return new Contender(
                name, layers == null ? 1 : Values.within("layers", Values.count(layers), 1, MOST_LAYERS), recipe);
    }

    private Consumer<RetryPolicy.Builder> step(String setting, String value) {
        return switch (setting) {
            case "backoff" -> {
                Backoff backoff = backoff(Form.of(value));
                yield builder -> builder.backoff(backoff);
            }
            case "attempts" ->
                value.equalsIgnoreCase("unlimited")
                        ? RetryPolicy.Builder::unlimitedAttempts
                        : builder -> builder.maxAttempts(Values.count(value));
            case "max-elapsed" -> builder -> builder.maxElapsed(Values.duration(value));
            case "budget" -> budget(Form.of(value));
            case "gate" -> gate(Form.of(value).takingAtMost(0));
            case "pacer" -> pacer(Form.of(value));
            case "wrap" ->
                switch (Form.of(value).kind()) {
                    case "true", "yes" -> RetryPolicy.Builder::wrapFinalError;
                    case "false", "no" -> builder -> {};
                    default -> throw Form.of(value).notOneOf("true, false");
                };
            default ->
                throw new IllegalArgumentException(
                        "no such setting; there are preset, backoff, attempts, max-elapsed, budget, gate, pacer, layers, wrap");
        };
    }

    private static Supplier<RetryPolicy.Builder> preset(Form form) {
        return switch (form.takingAtMost(0).kind()) {
            case "interactive" -> RetryPolicy::interactive;
            case "background" -> RetryPolicy::background;
            case "bulk" -> RetryPolicy::bulk;
            case "reconnecting" -> RetryPolicy::reconnecting;
            default ->
                throw form.notOneOf(
                        "the presets interactive, background, bulk, reconnecting, nor a setting such as attempts=3");
        };
    }

    private Backoff backoff(Form form) {
        form.takingAtMost(
                switch (form.kind()) {
                    case "none" -> 0;
                    case "fixed" -> 1;
                    case "proportional", "reactor" -> 3;
                    default -> 2;
                });
        Duration first = form.duration(0, base);
        Duration longest = form.duration(1, first.compareTo(cap) > 0 ? first : cap);
        return switch (form.kind()) {
            case "none" -> Backoff.fixed(Duration.ZERO);
            case "fixed" -> Backoff.fixed(first);
            case "exponential" -> Backoff.exponential(first, longest);
            case "equal" -> Backoff.equalJitter(first, longest);
            case "full" -> Backoff.fullJitter(first, longest);
            case "decorrelated" -> Backoff.decorrelatedJitter(first, longest);
            case "proportional" -> Backoff.proportionalJitter(first, longest, form.number(2, 0.2));
            case "reactor" -> new ReactorBackoff(first, longest, form.number(2, 0.5));
            default ->
                throw form.notOneOf("none, fixed, exponential, equal, full, decorrelated, proportional, reactor");
        };
    }

    private static Consumer<RetryPolicy.Builder> budget(Form form) {
        return switch (form.kind()) {
            case "none" -> RetryPolicy.Builder::noBudget;
            case "ratio" ->
                builder -> builder.budget(RetryBudget.ratio(form.takingAtMost(2).number(0, 0.1), form.count(1, 10)));
            case "window", "refunding" -> {
                double ratio = form.takingAtMost(3).number(0, 0.1);
                double minPerSecond = form.number(1, 0.1);
                Duration window = form.duration(2, Duration.ofSeconds(60));
                yield builder -> builder.budget(
                        form.kind().equals("window")
                                ? RetryBudget.window(ratio, minPerSecond, window)
                                : RetryBudget.refunding(ratio, minPerSecond, window));
            }
            case "tokenbucket" ->
                builder -> builder.budget(
                        RetryBudget.tokenBucket(form.takingAtMost(2).count(0, 10), form.number(1, 0.1)));
            default -> throw form.notOneOf("none, ratio, window, refunding, token-bucket");
        };
    }

    private static Consumer<RetryPolicy.Builder> pacer(Form form) {
        Pacer.Builder limits = Pacer.builder();
        switch (form.kind()) {
            case "none" -> {
                form.takingAtMost(0);
                return RetryPolicy.Builder::noPacer;
            }
            case "adaptive" -> form.takingAtMost(0);
            case "rate" -> limits.maxRate(form.takingAtMost(2).count(0, 100), form.duration(1, Duration.ofSeconds(1)));
            case "concurrency" -> limits.maxConcurrency(form.takingAtMost(1).count(0, 32));
            case "limits" ->
                limits.maxRate(form.takingAtMost(3).count(0, 100), form.duration(1, Duration.ofSeconds(1)))
                        .maxConcurrency(form.count(2, 32));
            default -> throw form.notOneOf("none, adaptive, rate, concurrency, limits");
        }
        return builder -> builder.pacer(limits.build());
    }

    private static Consumer<RetryPolicy.Builder> gate(Form form) {
        return switch (form.kind()) {
            case "none" -> builder -> {};
            case "breaker", "circuitbreaker" -> builder -> builder.gate(Gate.circuitBreaker());
            case "throttle", "adaptivethrottle" -> builder -> builder.gate(Gate.adaptiveThrottle());
            default -> throw form.notOneOf("none, breaker, throttle");
        };
    }
}

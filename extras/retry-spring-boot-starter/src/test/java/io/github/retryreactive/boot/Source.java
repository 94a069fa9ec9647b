package io.github.retryreactive.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.boot.internal.PolicyReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** The ways to write the settings of the policy {@code order-service}, each read by Boot's own loader. */
enum Source {
    YAML,
    PROPERTIES,
    /** The form that Boot documents: no dashes. */
    VARIABLES,
    /** An underscore for each dash too, which Boot reads once a file has named the policy. */
    UNDERSCORED_VARIABLES;

    static final String POLICY = "retryreactive.policies.order-service";

    /** Returns an environment with settings such as {@code "max-attempts=3; backoff.cap=1s"}. */
    ConfigurableEnvironment with(String settings) {
        Map<String, String> values = Arrays.stream(settings.split("; "))
                .map(setting -> setting.split("=", 2))
                .collect(toMap(setting -> POLICY + "." + setting[0], setting -> setting[1]));
        PropertySource<?> source = switch (this) {
            case YAML -> yaml(lines(values, ": "));
            case PROPERTIES -> properties(lines(values, "="));
            case VARIABLES -> variables(values, "");
            case UNDERSCORED_VARIABLES -> variables(values, "_");
        };
        return environment(source, properties(POLICY + ".log-events=false"));
    }

    static Map<String, RetryPolicy.Builder> read(ConfigurableEnvironment environment) {
        return new PolicyReader(environment)
                .read().policies().entrySet().stream()
                        .collect(toMap(
                                Map.Entry::getKey, entry -> entry.getValue().builder()));
    }

    /** The first source wins. */
    static ConfigurableEnvironment environment(PropertySource<?>... sources) {
        ConfigurableEnvironment environment = new AbstractEnvironment() {};
        Arrays.stream(sources).forEach(environment.getPropertySources()::addLast);
        return environment;
    }

    static PropertySource<?> yaml(String text) {
        return load(new YamlPropertySourceLoader(), text);
    }

    static PropertySource<?> properties(String text) {
        return load(new PropertiesPropertySourceLoader(), text);
    }

    static PropertySource<?> variables(Map<String, Object> variables) {
        return new SystemEnvironmentPropertySource(
                StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME, variables);
    }

    private static PropertySource<?> variables(Map<String, String> values, String dash) {
        return variables(values.entrySet().stream()
                .collect(toMap(
                        entry -> entry.getKey()
                                .replace("-", dash)
                                .replaceAll("[.\\[]", "_")
                                .replace("]", "")
                                .toUpperCase(Locale.ROOT),
                        Map.Entry::getValue)));
    }

    private static String lines(Map<String, String> values, String separator) {
        return values.entrySet().stream()
                .map(entry -> entry.getKey() + separator + entry.getValue())
                .collect(joining("\n"));
    }

    private static PropertySource<?> load(PropertySourceLoader loader, String text) {
        try {
            return loader.load(text, new ByteArrayResource(text.getBytes(UTF_8)))
                    .get(0);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}

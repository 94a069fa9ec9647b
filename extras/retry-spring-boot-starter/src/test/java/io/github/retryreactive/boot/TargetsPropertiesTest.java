package io.github.retryreactive.boot;

import static io.github.retryreactive.boot.Source.environment;
import static io.github.retryreactive.boot.Source.properties;
import static io.github.retryreactive.boot.Source.variables;
import static io.github.retryreactive.boot.Source.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.retryreactive.Targets;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.PropertySource;

/** Starts lazy applications, and sends no request. */
class TargetsPropertiesTest {
    private static final String KEY = "retryreactive.targets.order-service.";
    private static final String VARIABLE = "RETRYREACTIVE_TARGETS_ORDERSERVICE_";
    private static final String A = "http://a.test/api";
    private static final String B = "https://b_1.test:8443";

    static Stream<PropertySource<?>> waysToWriteAList() {
        return Stream.of(
                yaml(KEY + "in-order:\n  - " + A + "\n  - " + B),
                yaml(KEY + "in-order: [" + A + ", " + B + ", '${BACKUP:}']"),
                yaml(KEY + "inOrder: " + A + ", " + B),
                properties(KEY + "in-order=" + A + " , " + B + ", "),
                properties(KEY + "in-order[0]=" + A + " \n" + KEY + "in-order[1]=" + B),
                properties(KEY + "in-order=${hosts}\nhosts=" + A + "," + B),
                variables(Map.of(VARIABLE + "INORDER", A + "," + B)),
                variables(Map.of(VARIABLE + "INORDER_0", A, VARIABLE + "INORDER_1", B)));
    }

    @ParameterizedTest
    @MethodSource("waysToWriteAList")
    void aListReadsAlikeFromEverySource(PropertySource<?> source) {
        Targets<?> targets = start(source);

        assertThat(targets.current()).isEqualTo(List.of(URI.create(A), URI.create(B)));
        assertThat(targets).asString().startsWith("inOrder");
    }

    @Test
    void aVariableReplacesAFilesWholeListOrItsKind() {
        PropertySource<?> file = yaml(KEY + "spread: [http://old.test, http://older.test]");

        assertThat(start(variables(Map.of(VARIABLE + "SPREAD", A)), file).current())
                .isEqualTo(List.of(URI.create(A)));
        assertThat(start(variables(Map.of(VARIABLE + "SPREAD", "", VARIABLE + "INORDER", A)), file))
                .asString()
                .startsWith("inOrder[" + A);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            spread=                                          | spread    | at least one base URI
            in-order= ,                                      | in-order  | at least one base URI
            spread=http://a.test & in-order=http://b.test    | in-order  | cannot stand beside spread
            spread=http://a.test,b.test:8080                 | spread    | entry 2 does not start with http://
            spread=ftp://a.test                              | spread    | entry 1 does not start with http://
            spread=http://a.test:99999                       | spread    | no valid host and port
            spread=http://a.test/v1;http://b.test/v1         | spread    | holds several
            spread[0]=http://a.test/v1,http://b.test/v1      | spread    | holds several
            spread=${HOSTS}                                  | spread    | placeholder
            spread=http://me:hunter2@a.test                  | spread    | user name or password
            spread=http://me:hunter2/x@a.test                | spread    | no valid host and port
            spread=http://me:hunter2,x@a.test                | spread    | no valid host and port
            spread=me:hunter2@a.test                         | spread    | does not start with http://
            in-order[0]=http://me:hunter2 x@a.test           | in-order  | is malformed
            spread=http://a.test?key=hunter2                 | spread    | query or a fragment
            spread=http://a.test#hunter2                     | spread    | query or a fragment
            spread[1]=http://me:hunter2@a.test               | spread    | count from 0
            spread[0].url=http://me:hunter2@a.test           | spread    | list of texts
            spread.url=http://me:hunter2@a.test              | spread    | is a list
            sprad=http://me:hunter2@a.test                   | sprad     | are spread, in-order, http-services
            spread=http://a.test & http-services=orders      | http-services | needs a policy too
            """)
    void aMistakeStopsStartUpByNameAndShowsNoPassword(String lines, String key, String reason) {
        Throwable refusal = catchThrowable(() -> start(properties(KEY + lines.replace(" & ", "\n" + KEY))));

        assertThat(refusal).hasMessageContainingAll(KEY + key, reason);
        assertShowsNoPassword(refusal);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            retryreactive.targets                      | No such setting
            retryreactive.targets.orders               | are spread, in-order, http-services
            retryreactive.targets.orders[0]            | No such setting
            retryreactive.targets.spread               | No such setting
            retryreactive.targets.spread[0]            | No such setting
            retryreactive.target.orders.spread         | Targets go under retryreactive.targets.<name>
            retryreactive.policies.shop.targets.spread | Targets go under retryreactive.targets.<name>
            """)
    void aListInTheWrongPlaceStopsStartUpAndShowsNoPassword(String key, String reason) {
        Throwable refusal = catchThrowable(() -> start(properties(key + "=http://me:hunter2@a.test")));

        assertThat(refusal).hasMessageContainingAll(key, reason);
        assertShowsNoPassword(refusal);
    }

    @Test
    void anEmptyListOrHeadingInYamlStopsStartUp() {
        assertThat(List.of(KEY + "spread: []", KEY + "spread:", "retryreactive.targets.order-service:"))
                .allSatisfy(text -> assertThat(catchThrowable(() -> start(yaml(text))))
                        .hasMessageContainingAll(KEY + "spread", "at least one base URI"));
    }

    @Test
    void aMisspeltVariableStopsStartUp() {
        Throwable refusal =
                catchThrowable(() -> start(variables(Map.of(VARIABLE + "SPRAD", "http://me:hunter2@a.test"))));

        assertThat(refusal).hasMessageContaining(VARIABLE + "SPRAD");
        assertShowsNoPassword(refusal);
    }

    /** Boot prints the stack trace, unless a cause is one of the two that it reports with the property's value. */
    private static void assertShowsNoPassword(Throwable refusal) {
        assertThat(Stream.iterate(refusal, Objects::nonNull, Throwable::getCause))
                .doesNotHaveAnyElementsOfTypes(BindException.class, InvalidConfigurationPropertyValueException.class)
                .noneMatch(cause -> cause.toString().contains("hunter2"));
    }

    private static Targets<?> start(PropertySource<?>... sources) {
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            ConfigurableEnvironment environment = environment(sources);
            ConfigurationPropertySources.attach(environment);
            context.setEnvironment(environment);
            context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor());
            context.register(RetryReactiveAutoConfiguration.class);
            context.refresh();
            return context.getBean(Targets.class);
        }
    }
}

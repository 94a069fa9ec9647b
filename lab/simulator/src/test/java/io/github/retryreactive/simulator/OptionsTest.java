package io.github.retryreactive.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OptionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --attempts 2                                              | 2,000
            --attempts 1 --clients 2,500                              | 2,500
            --attempts 1 --clients 2e3                                | 2,000
            --budget ratio:10%:10                                     | 1,109
            --budget ratio:0:1,500                                    | 2,500
            --budget RATIO:0:5 --processes 10                         | 1,050
            --budget tokenBucket:10:0.1                               | 1,003
            --budget window:0:0:1min                                  | 1,000
            --budget refunding:0:0:1min                               | 1,000
            --backoff fixed:1s --max-elapsed PT2.5S                   | 3,000
            --backoff exponential:1s:2s --max-elapsed 5.5s --attempts unlimited | 4,000
            --backoff fullJitter:0.2s:5s                              | 4,000
            --preset interactive --budget none                        | 3,000
            --preset background --budget none                         | 6,000
            --layers 2                                                | 16,000
            --layers 2 --wrap                                         | 4,000
            --gate circuit-breaker --attempts 1                       | 10
            """)
    void optionsReachTheLibrary(String options, String requests) {
        assertThat(Output.ofSuccessful("budget " + options).cell("Your policy", "Requests"))
                .isEqualTo(requests);
    }

    @Test
    void policiesStandSideBySideAndOverrideTheSharedOptions() {
        Output output = Output.ofSuccessful(
                "budget --attempts 2",
                "--policy",
                "shared: backoff=full:1s",
                "--policy",
                "own: interactive, attempts = 5 budget=none");
        assertThat(output.cell("shared", "Requests")).isEqualTo("2,000");
        assertThat(output.cell("own", "Requests")).isEqualTo("5,000");
        assertThat(output.out()).doesNotContain("No budget");
    }

    @Test
    void aSweepRunsWhatThePolicyOptionsWould() {
        Output sweep = Output.ofSuccessful("herd --clients 160 --runs 2 --sweep 100ms,0.8s");
        Output alone = Output.ofSuccessful("herd --clients 160 --runs 2 --policy backoff=full:800ms");
        assertThat(sweep.figure("Full jitter", "800ms"))
                .isEqualTo(alone.figure("backoff=full:800ms", "Requests"))
                .isLessThan(sweep.figure("Full jitter", "100ms"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "herd --clients 160 --runs 2",
                "waves --clients 50 --runs 2",
                "meltdown --runs 2",
                "contention --clients 10 --runs 2",
                "storm --rate 20 --after 5s --outage 5s"
            })
    void theSeedAloneDecidesTheOutput(String command) {
        assertThat(Output.ofSuccessful(command + " --seed 7"))
                .isEqualTo(Output.ofSuccessful(command + " --seed 7"))
                .isNotEqualTo(Output.ofSuccessful(command + " --seed 8"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"budget", "herd", "waves", "meltdown", "contention", "layers", "storm"})
    void everyModelHasHelp(String model) {
        assertThat(Output.ofSuccessful(model + " --help").out())
                .contains("lab/simulate " + model, "--backoff", "--seed");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ""                                     | the models are budget, herd
            hurd                                   | 'hurd'
            herd --client 3                        | Unknown option
            herd --clients 0                       | --clients must be from 1 to 2,000,000, but was 0
            herd --clients 1e99                    | '1e99' is not a whole number
            herd --clients many                    | 'many' is not a whole number
            herd --capacity 0                      | --capacity must be from 1
            herd --runs -1                         | --runs must be from 1
            herd --max-requests 0                  | --max-requests must be from 1
            herd --backoff sometimes               | backoff: 'sometimes' is not one of none, fixed
            herd --backoff full:200                | '200' is not a duration such as 200ms
            herd --backoff full:5s:1s              | cap must be at least the base
            herd --backoff reactor:5s:1s           | cap must be at least the base
            herd --backoff reactor:1s:5s:2         | jitter must be from 0 to 1
            herd --backoff fixed:1s:2s             | too many values
            herd --attempts 0                      | maxAttempts must be at least 1, but was 0
            herd --max-elapsed 0                   | maxElapsed must be positive
            herd --budget ratio:NaN                | 'NaN' is not a number
            herd --budget ratio:-1                 | ratio must be from 0 to 1000
            herd --gate fuse                       | 'fuse' is not one of none, breaker, throttle
            herd --policy eager                    | 'eager' is not one of the presets
            herd --policy tries=3                  | tries: no such setting
            herd --policy=                         | --policy needs a preset or settings
            herd --sweep 1h                        | up to the cap of 5s
            herd --sweep --attempts 3              | takes no policy options
            layers --layers 99                     | layers must be from 1 to 20
            budget --report no/such/page.html      | there is no directory
            budget --csv .                         | is a directory
            budget --csv same --report same        | must go to different places
            storm --rate 0                         | --rate must be from 1
            storm --outage 9999h                   | not between 0 and 24h
            storm --outage 20h                     | the most is 20,000,000
            storm --timeout 5ms                    | --timeout must be at least
            storm --blip 0                         | --blip must be at least 1ms
            storm --vary colour=red                | --vary takes one of rate, processes
            storm --vary processes                 | --vary needs values
            storm --vary processes=1,few           | 'few' is not a whole number
            storm --live --rate 50000              | With --live, --rate must be from 1 to 2,000
            storm --live --outage 1h               | may add up to 120s
            storm --live --vary rate=1             | cannot be combined
            """)
    void aBadOptionGetsOneClearLine(String command, String complaint) {
        Output output = Output.of(command);
        assertThat(output.status()).isEqualTo(2);
        assertThat(output.out()).isEmpty();
        assertThat(output.err()).hasLineCount(1).contains(complaint).doesNotContain("Exception");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            meltdown --backoff none --max-requests 5000          | Requests      | after 5,000 requests
            layers --backoff fixed:24h                           | Requests      | 100 simulated years
            storm --rate 10 --backoff none --max-requests 50000  | Requests/call | after 50,000 requests
            """)
    void aRunThatCannotConvergeStopsAndSaysSo(String command, String column, String why) {
        Output output = Output.of(command + " --policy attempts=unlimited --policy attempts=1");
        assertThat(output.status()).isEqualTo(3);
        assertThat(output.err()).hasLineCount(1).contains("'attempts=unlimited' did not converge", why);
        assertThat(output.cell("attempts=unlimited", column)).isEqualTo("-");
        assertThat(output.figure("attempts=1", column)).isPositive();
    }
}

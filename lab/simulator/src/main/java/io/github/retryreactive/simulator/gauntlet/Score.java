package io.github.retryreactive.simulator.gauntlet;

import io.github.retryreactive.simulator.output.Text;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * How a batch went.
 *
 * @param time as a multiple of the ideal
 * @param wasted the requests that were refused or timed out, for each 100 calls
 */
public record Score(double time, double wasted, double lost) {

    /** Times are ratios, so their mean is geometric. */
    static Score meanOf(List<Score> scores) {
        return new Score(
                Math.exp(mean(scores, score -> Math.log(score.time))),
                mean(scores, Score::wasted),
                mean(scores, Score::lost));
    }

    static Score worstOf(List<Score> scores) {
        return new Score(most(scores, Score::time), most(scores, Score::wasted), most(scores, Score::lost));
    }

    /** Lost calls are rounded up, so that zero means none. */
    String text() {
        return Text.format("%.2f / %.1f / %,.0f", time, wasted, Math.ceil(lost));
    }

    private static double mean(List<Score> scores, ToDoubleFunction<Score> figure) {
        return scores.stream().mapToDouble(figure).average().orElseThrow();
    }

    private static double most(List<Score> scores, ToDoubleFunction<Score> figure) {
        return scores.stream().mapToDouble(figure).max().orElseThrow();
    }
}

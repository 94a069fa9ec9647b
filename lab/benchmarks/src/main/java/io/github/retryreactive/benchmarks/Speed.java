package io.github.retryreactive.benchmarks;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/**
 * Runs the JMH benchmarks, and ends with each one's ratio to the fastest peer of its class in the same run.
 *
 * <p>Each benchmark times assembling a call and subscribing to it, with a source that answers at once. The errors are
 * JMH's, at 99.9%. Times on a virtual machine are noisy, and the ratios vary too, so compare figures only within one
 * run.
 */
public final class Speed {
    private Speed() {}

    public static void main(String[] args) throws RunnerException {
        CommandLineOptions given;
        try {
            given = new CommandLineOptions(args);
        } catch (CommandLineOptionException error) {
            System.err.println("lab/bench takes 'heap', 'scale' or JMH's options: " + error.getMessage());
            System.exit(2);
            return;
        }
        TimeValue iteration = TimeValue.milliseconds(500);
        Collection<RunResult> results = new Runner(new OptionsBuilder()
                        .parent(given)
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.NANOSECONDS)
                        .forks(given.getForkCount().orElse(2))
                        .warmupIterations(given.getWarmupIterations().orElse(4))
                        .warmupTime(given.getWarmupTime().orElse(iteration))
                        .measurementIterations(given.getMeasurementIterations().orElse(5))
                        .measurementTime(given.getMeasurementTime().orElse(iteration))
                        .jvmArgsAppend("-Xms1g", "-XX:+AlwaysPreTouch")
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .build())
                .run();
        printRatios(results);
    }

    private static void printRatios(Collection<RunResult> results) {
        System.out.printf(
                "%nJava %s, %d cores%n", Runtime.version(), Runtime.getRuntime().availableProcessors());
        System.out.printf("%-36s %18s %8s  %s%n", "Benchmark", "ns per call", "bytes", "against the fastest peer");
        for (RunResult result : results) {
            Result<?> allocated = result.getSecondaryResults().get("gc.alloc.rate.norm");
            System.out.printf(
                    Locale.ROOT,
                    "%-36s %,8.0f +- %,6.0f %,8.0f  %s%n",
                    nameOf(result),
                    nanos(result),
                    result.getPrimaryResult().getScoreError(),
                    allocated == null ? Double.NaN : allocated.getScore(),
                    fastestPeerOf(result, results)
                            .map(peer -> String.format(Locale.ROOT, "%.2fx", nanos(peer) / nanos(result)))
                            .orElse(""));
        }
    }

    private static Optional<RunResult> fastestPeerOf(RunResult result, Collection<RunResult> results) {
        String name = nameOf(result);
        String peers = name.substring(0, name.indexOf('.')) + ".peer";
        return results.stream()
                .filter(other -> !name.startsWith(peers) && nameOf(other).startsWith(peers))
                .min(Comparator.comparingDouble(Speed::nanos));
    }

    private static String nameOf(RunResult result) {
        return result.getParams()
                .getBenchmark()
                .substring(Speed.class.getPackageName().length() + 1);
    }

    private static double nanos(RunResult result) {
        return result.getPrimaryResult().getScore();
    }
}

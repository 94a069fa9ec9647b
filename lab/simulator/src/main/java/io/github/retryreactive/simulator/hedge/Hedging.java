package io.github.retryreactive.simulator.hedge;

import io.github.retryreactive.Hedge;
import io.github.retryreactive.Idempotency;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.reactor.ReactorRetry;
import io.github.retryreactive.simulator.input.Values;
import io.github.retryreactive.simulator.output.Results;
import io.github.retryreactive.simulator.output.Table;
import io.github.retryreactive.simulator.output.Text;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/** Compares ways to cut slow answers short, and what each does once the whole service is slow. */
@Command(
        name = "hedge",
        description = "A few answers are slow: a short timeout, a hand-written hedge and the library's hedges.",
        sortOptions = false,
        abbreviateSynopsis = true,
        usageHelpWidth = 100,
        optionListHeading = "%nOptions:%n",
        footer = """

                The calls go through the real Reactor transformer on virtual time. Every row uses interactive(), \
                except the hand-written hedge, which is Mono.firstWithSignal with a delayed copy of the call and has \
                no retries. Each attempt's latency is drawn independently, and extra requests do not slow the service. \
                Both assumptions favour hedging.

                The last two tables count only the calls after the change, so a fixed hedge can pass its share by the \
                hedges that it had saved before. In the last table, hedges and retries are paid from the same 10%% \
                budget, so hedges add nothing to the load.""")
public final class Hedging implements Runnable {
    private static final List<String> COLUMNS =
            List.of("p50 ms", "p99 ms", "p99.9 ms", "Extra requests", "Failed calls");

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Option(names = "--calls", paramLabel = "N", description = "The number of calls. Default: ${DEFAULT-VALUE}.")
    private int calls = 50_000;

    @Option(names = "--at-once", paramLabel = "N", description = "The calls in flight. Default: ${DEFAULT-VALUE}.")
    private int atOnce = 20;

    @Option(
            names = "--share",
            paramLabel = "SHARE",
            description = "The most hedges per call, such as 0.1. Default: 0.085 in the first table, then 0.05.")
    private @Nullable Double share;

    @Option(
            names = "--delay",
            paramLabel = "TIME",
            description = "The attempt timeout, and the delay of the fixed hedges. Default: 20ms.")
    private Duration delay = Duration.ofMillis(20);

    @Option(names = "--seed", paramLabel = "N", description = "Sets the random seed. Default: ${DEFAULT-VALUE}.")
    private long seed = 1;

    @Override
    public void run() {
        Values.within("--calls", calls, 1, 10_000_000);
        Values.within("--at-once", atOnce, 1, 100_000);
        Values.atLeast("--delay", delay, Duration.ofNanos(1000));
        Results results = new Results();
        for (Tail tail : Tail.values()) {
            results.add(compare(tail, share != null ? share : tail.usualShare));
        }
        spec.commandLine().getOut().append(results.markdown()).flush();
    }

    private Table compare(Tail tail, double hedgeShare) {
        Hedge fixed = Hedge.after(delay, hedgeShare);
        Hedge adaptive = Hedge.adaptive(hedgeShare);
        String time = Values.text(delay);
        Table table = new Table(
                Text.format("%s %,d calls, %,d at once.", tail.description, calls, atOnce), "Policy", COLUMNS);
        table.add("No hedge", measure(tail, preset(policy -> policy)));
        table.add("attemptTimeout(" + time + ")", measure(tail, preset(policy -> policy.attemptTimeout(delay))));
        table.add("Hand-written hedge after " + time, measure(tail, this::handWritten));
        table.add(
                "Hedge.after(" + time + ", " + hedgeShare + ")", measure(tail, preset(policy -> policy.hedge(fixed))));
        table.add("Hedge.adaptive(" + hedgeShare + ")", measure(tail, preset(policy -> policy.hedge(adaptive))));
        return table;
    }

    private Function<Scheduler, Function<Mono<Long>, Mono<Long>>> preset(UnaryOperator<RetryPolicy.Builder> change) {
        RetryPolicy policy = change.apply(RetryPolicy.interactive()
                        .idempotency(Idempotency.ALWAYS)
                        .random(new SplittableRandom(seed)::nextDouble)
                        .listener(event -> {})) // With no listener, refused retries would be logged.
                .build();
        return scheduler ->
                ReactorRetry.of(policy).scheduler(scheduler).<Long>transformer().andThen(Mono::from)::apply;
    }

    private Function<Mono<Long>, Mono<Long>> handWritten(Scheduler scheduler) {
        return call -> Mono.firstWithSignal(call, call.delaySubscription(delay, scheduler));
    }

    private List<String> measure(Tail tail, Function<Scheduler, Function<Mono<Long>, Mono<Long>>> policy) {
        Traffic traffic = new Traffic(tail, calls, seed);
        traffic.run(atOnce, policy.apply(traffic.scheduler));
        return List.of(
                Text.format("%,.1f", traffic.percentile(0.5)),
                Text.format("%,.1f", traffic.percentile(0.99)),
                Text.format("%,.1f", traffic.percentile(0.999)),
                Text.format("%.2f%%", 100 * traffic.extraRequestsPerCall()),
                Text.format("%,d", traffic.failures()));
    }
}

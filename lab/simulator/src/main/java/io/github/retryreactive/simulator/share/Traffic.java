package io.github.retryreactive.simulator.share;

import io.github.retryreactive.Pacer;
import io.github.retryreactive.RetryPolicy;
import io.github.retryreactive.simulator.engine.Client;
import io.github.retryreactive.simulator.engine.Contender;
import io.github.retryreactive.simulator.engine.Refusal;
import io.github.retryreactive.simulator.engine.Run;
import java.util.Iterator;
import java.util.List;

/** One run of a {@link Scenario} on virtual time. Times are in seconds. */
final class Traffic {
    private static final int BATCH = 0;
    private static final int PEOPLE = 1;
    private static final long MOST_REQUESTS = 10_000_000;

    /** The batch's calls do not come in the very same nanosecond, which would leave their order to chance. */
    private static final long NANOS_BETWEEN_ITEMS = 50;

    private final Scenario scenario;
    private final Scenario.Calls calls;
    private final Server server;
    private final Run run;
    private int taken;
    private int done;
    private int lost;
    private long batchCost;
    private double doneAt;
    private int people;
    private int served;
    private double peoplesTime;
    private int refusals;

    /**
     * What a run came to. The first two are NaN if there are no people.
     *
     * @param served the share of people's calls that succeeded
     * @param peoplesTime how long their calls took on average
     * @param time the batch's, as a multiple of the ideal
     * @param lost the share of the batch's calls that failed
     * @param refusals for each call of either kind
     */
    record Outcome(double served, double peoplesTime, double time, double lost, double refusals) {}

    /** Under one name and with no share, all calls stand in one queue. */
    Traffic(Scenario scenario, boolean oneQueue, long seed) {
        this.scenario = scenario;
        this.calls = scenario.calls();
        this.server = scenario.server().get();
        Pacer pacer = scenario.pacer().build();
        boolean isWhole = oneQueue || scenario.share() == 1;
        Iterator<RetryPolicy.Builder> policies = List.of(
                        calls.batch().get().name("batch").pacer(isWhole ? pacer : pacer.upTo(scenario.share())),
                        calls.people().get().name(oneQueue ? "batch" : "people").pacer(pacer))
                .iterator();
        this.run = new Run(new Contender(scenario.name(), 1, policies::next), 2, seed, MOST_REQUESTS, going -> {});
    }

    Outcome play() {
        for (int i = 0; i < calls.open(); i++) {
            run.events().after(i * NANOS_BETWEEN_ITEMS, this::nextItem);
        }
        if (calls.gap() > 0) {
            // In Dialogue's scenario the first comes with the burst. Elsewhere they must not keep step with the limit's
            // period.
            double first =
                    calls.peopleUntil() > 0 ? 0 : calls.gap() * run.world().nextDouble();
            run.events().after((long) (first * 1e9), this::nextPerson);
        }
        run.events().drain();
        return new Outcome(
                (double) served / people,
                peoplesTime / people,
                doneAt * scenario.perSecond() / (batchCost - scenario.burst()),
                (double) lost / calls.count(),
                (double) refusals / (calls.count() + people));
    }

    private void nextItem() {
        if (taken++ < calls.count()) {
            long cost = calls.cost().applyAsLong(run.world());
            batchCost += cost;
            new Call(BATCH, cost) {
                @Override
                protected void ended(boolean succeeded) {
                    done++;
                    lost += succeeded ? 0 : 1;
                    doneAt = seconds();
                    run.events().after(0, Traffic.this::nextItem);
                }
            }.start();
        }
    }

    private void nextPerson() {
        double startedAt = seconds();
        if (calls.peopleUntil() > 0 ? startedAt < calls.peopleUntil() : done < calls.count()) {
            people++;
            run.events().after((long) (calls.gap() * 1e9), this::nextPerson);
            new Call(PEOPLE, calls.personsCost()) {
                @Override
                protected void ended(boolean succeeded) {
                    served += succeeded ? 1 : 0;
                    peoplesTime += seconds() - startedAt;
                }
            }.start();
        }
    }

    private double seconds() {
        return run.events().now() / 1e9;
    }

    private abstract class Call extends Client {
        private final long cost;

        Call(int caller, long cost) {
            super(run, caller, cost);
            this.cost = cost;
        }

        @Override
        protected void send() {
            server.take(run, cost, this::succeed, () -> {
                refusals++;
                refuse(new Refusal(429, 0));
            });
        }
    }
}

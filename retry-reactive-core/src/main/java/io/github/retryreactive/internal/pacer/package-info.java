/**
 * The pacer: its line, and what it learns from the service's answers. Not API. The project's {@code
 * docs/pacer-design.md} names the parts and the states. Each part's class describes its own rules, and this comment has
 * the rules between them, most of which {@code Congestion} applies.
 *
 * <p>A <em>round</em> is the attempts that have started since the last cut. A <em>hint</em> is a wait that the service
 * asked for, such as {@code Retry-After}.
 *
 * <p><b>Blame.</b> A timeout shrinks the window, unless it is left over from an outage that has ended. So does a
 * refusal that came with more attempts in flight than any recent success had. Any other refusal cuts the pace and lifts
 * the window, because a rate limit refuses at any number in flight.
 *
 * <p>There is one exception. While there is no window, a 429 or a hint cuts the pace if the attempts in flight all
 * started within half a round trip, since a limit without a burst refuses those too. That does not hold for a round's
 * first attempt, which has waited. Once a round's cut has gone to the pace, its later 429s and hints set no window.
 *
 * <p>A wrong guess usually corrects itself at the next refusal. On a very fast limit it can take several, each with its
 * pause. A very small window would never be corrected, because only its growth brings two starts close together. So an
 * attempt that would be more than any recent success had in flight waits after the last start: half a round trip for
 * the second place, a quarter for the third, and so on up to the eighth.
 *
 * <p>While the pacer paces, a refusal with more in flight than any recent success had is never put down to a bad item.
 * A refusal that is blamed on the window starts no probing, unless it took four round trips and at least 10 s to come.
 *
 * <p><b>Undo.</b> If the throughput collapses, or an attempt times out alone while answers are quick, the failures do
 * not come from load. The pace and the window then go back to slow start, and the noise filter asks for a new run.
 * Failures other than 429s and hints also need a new run after an outage of eight probes and over four round trips,
 * since an outage does not show that they come from load.
 *
 * <p>Bad items would cut the pace without end. So the pace goes back to slow start when a call fails from its fifth
 * attempt on with a hint, or for the last time. If that call is a bad item and no retry has lately succeeded, hints of
 * that length need a run until a retry succeeds.
 *
 * <p><b>Layers.</b> A call with a single attempt that shares its start with an outer layer is judged by that layer's
 * count of attempts. Any other outer retry looks like a new call. It may hold many requests, and to take them for one
 * bad item would hide a real limit.
 *
 * <p><b>Targets.</b> The pacer does not hear of a fault while another target is doing well, which {@code
 * TargetSet.isAloneInTrouble} decides. If every target's last outcome was a fault, a failure counts once for each
 * target, up to four. That weight applies in the noise filter, and to how often an outage probes.
 *
 * <p><b>No starvation.</b> From its fifth attempt, a call waits until another attempt has been answered, for at most a
 * second, and for three more gaps of the pace. Otherwise new calls could take the room that it needs every time.
 *
 * <p><b>No deadlock.</b> If nothing starts or succeeds for four round trips, and at least 10 s, the window goes back to
 * slow start, from twice what is in flight. Those attempts may never be answered, or there may have been no calls. A
 * stream that reconnects never counts as in flight.
 *
 * <p><b>Reported limits.</b> After the first burst, {@code ReportedLimits} lets a {@code Bucket} of requests decide in
 * place of {@code Quota}, which would count slow attempts twice. A refusal for want of requests hands the decision back
 * to {@code Quota} for half an hour, except while {@code Quota} has no report.
 *
 * <p><b>The cost of shares.</b> A change looks only at the shares of the call that makes it and of the call that is
 * next, so its time does not grow with the number of policies. Closed shares that wait for a server's bucket are the
 * exception. Each has a timer for the same refill, so shares of a thousandth cause up to a thousand polls for one
 * start.
 */
@NullMarked
package io.github.retryreactive.internal.pacer;

import org.jspecify.annotations.NullMarked;

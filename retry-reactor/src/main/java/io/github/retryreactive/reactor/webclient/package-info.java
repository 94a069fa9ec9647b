/**
 * Retries for every call of a Spring {@code WebClient}. Start at {@link
 * io.github.retryreactive.reactor.webclient.WebClientRetry}.
 *
 * <p>An operator on a call sees only errors. A filter sees the request too, so it knows the method behind a timeout and
 * whether the body can be sent again. This package needs spring-webflux 6.2 or later, and works with any connector.
 *
 * <h2>Connectors</h2>
 *
 * <p>The connectors differ in what they tell the filter. Reactor Netty tells the most.
 *
 * <table class="striped">
 *   <caption>What holds on each connector</caption>
 *   <tr><th>Behaviour</th><th>Reactor Netty</th><th>Jetty</th><th>JDK</th><th>Apache</th></tr>
 *   <tr><td>Follows redirects by default, in a plain {@code WebClient.builder()}</td>
 *       <td>no</td><td>yes</td><td>no</td><td>yes</td></tr>
 *   <tr><td>The filter can see that it followed one</td>
 *       <td>yes</td><td>yes</td><td>no</td><td>no</td></tr>
 *   <tr><td>A keyless POST is retried after a cut TLS handshake</td>
 *       <td>yes</td><td>not always</td><td>yes</td><td>yes</td></tr>
 *   <tr><td>A read gets only one attempt when the two sides cannot agree on TLS</td>
 *       <td>yes</td><td>not always</td><td>yes</td><td>yes</td></tr>
 *   <tr><td>A keyless POST is retried when its pool's queue is full</td>
 *       <td>yes</td><td>yes</td><td></td><td></td></tr>
 *   <tr><td>A keyless POST is retried when an HTTP/2 server did not process it</td>
 *       <td>{@code REFUSED_STREAM}, {@code GOAWAY}</td><td>no</td><td>{@code REFUSED_STREAM}</td><td>no</td></tr>
 *   <tr><td>A timeout while waiting for the pool does not count against a gate, as long as other calls are answered</td>
 *       <td>yes</td><td>no</td><td>no</td><td>no</td></tr>
 *   <tr><td>A timeout or a lost hedge closes the connection</td>
 *       <td>yes</td><td>yes</td><td>yes</td><td>no</td></tr>
 * </table>
 *
 * <p>Reactor Netty itself retries once a request that it had not yet sent, which does no harm.
 *
 * <h2>Redirects under {@code Idempotency.NEVER}</h2>
 *
 * <p>The JDK's and Apache's connectors hide a redirect, so a refusal does not prove that a POST had no effect. Under
 * {@code NEVER}, a 429 on those connectors is therefore not retried at all, and on Apache's neither is a failure to connect.
 *
 * <p>On Reactor Netty without the filter, a refused connection that names the request's own address is taken as proof that
 * nothing was sent, though it could follow a redirect to that same address. A failure that names any other address proves
 * nothing, so a keyless POST is not repeated when Netty cannot reach its proxy.
 *
 * <h2>Cancelled requests</h2>
 *
 * <p>On Reactor Netty, a cancellation that races with the response can cost the pool a connection and its buffers. The
 * filter closes such a connection. It does so on the connection's event loop, because a close from anywhere else can fail
 * an unrelated request with {@code PrematureCloseException} or {@code NotYetConnectedException}. An operator alone cannot
 * do that, and neither can Reactor's own {@code timeout}.
 */
@NullMarked
package io.github.retryreactive.reactor.webclient;

import org.jspecify.annotations.NullMarked;

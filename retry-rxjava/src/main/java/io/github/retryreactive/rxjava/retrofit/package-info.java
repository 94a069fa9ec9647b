/**
 * Retries for every RxJava call of a Retrofit client. Start at {@link io.github.retryreactive.rxjava.retrofit.RetrofitRetry}.
 *
 * <p>The adapter is tested with Retrofit 3.0.0 on OkHttp 4.12.0 and 5.5.1. Taming and error bodies are also tested with
 * Retrofit 2.9.0 on OkHttp 3.14.9.
 *
 * <h2>Which failures are retried</h2>
 *
 * <p>By default, the adapter retries these failures of a request that is safe to repeat:
 *
 * <ul>
 *   <li>408, 429, 502, 503, 504 and the other transient statuses.
 *   <li>A connection that is refused, reset or cut, a cut TLS handshake, a failed name look-up, and a body that is cut or stalls.
 *   <li>OkHttp's read, connect and call timeouts, and the policy's {@code attemptTimeout} and {@code idleTimeout}.
 * </ul>
 *
 * <p>It does not retry these:
 *
 * <ul>
 *   <li>Other statuses, and OkHttp's own 504 for an {@code only-if-cached} request that misses the cache.
 *   <li>An untrusted certificate, a wrong host name, no TLS version in common, HTTPS to a plain port, a redirect loop, and a
 *       proxy that wants a password or forbids the tunnel.
 *   <li>A body that arrived whole but cannot be decoded, and a call that {@code dispatcher().cancelAll()} ended.
 * </ul>
 *
 * <h2>Which bodies are sent again</h2>
 *
 * <p>A one-shot or duplex body is sent only once, even as a part of a multipart body. Subscribing to that call a second time
 * fails with an {@code IllegalStateException}. Files and bytes from {@code RequestBody.create} are always sent again.
 *
 * <p>A {@code RequestBody} of your own may read a stream, which gives nothing once it is spent. If yours does, its {@code
 * isOneShot()} must return true. In case it does not, the adapter checks what it can, and stops the call as {@code
 * BODY_NOT_REPLAYABLE}. An {@code InputStream} that you pass to a converter counts as a body of unknown length.
 *
 * <ul>
 *   <li>A tamed client sends your own body or part again, unless an upload of unknown length was cut. It counts the bytes, and
 *       breaks the request off if they are fewer than declared, or fewer than half of what they were. A body that an
 *       interceptor replaces, as gzip does, must not shrink at all.
 *   <li>An untamed client sends it again if its {@code contentLength()} is known and unchanged, and no response shows that an
 *       interceptor sent another length. It also does so after a refused connection, if the client has no application
 *       interceptor. On OkHttp 3, it never does.
 * </ul>
 *
 * <p>A spent stream can still pass these checks:
 *
 * <ul>
 *   <li>An operator above makes a new call, which has no earlier count. It notices a body that is empty or misses its declared
 *       length, but not one that writes bytes of its own around the stream.
 *   <li>An untamed client follows a 307 by itself. It also hides what an interceptor sent in an attempt that got no response.
 * </ul>
 *
 * <h2>An operator with no adapter below it</h2>
 *
 * <p>{@code RxRetry.transformer} and {@code RxRetry.handler} read the status, the method and the hints of an {@code
 * HttpException}. They do not see a failure inside a {@code Response} or {@code Result} item, and do not know the method behind
 * an I/O error or a timeout. They know that a body is one-shot only from an {@code HttpException}, and tell a converter's
 * {@code IOException} from the connection's only by its class. The adapter has none of these limits.
 */
@NullMarked
package io.github.retryreactive.rxjava.retrofit;

import org.jspecify.annotations.NullMarked;

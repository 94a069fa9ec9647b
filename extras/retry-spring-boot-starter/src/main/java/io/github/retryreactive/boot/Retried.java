package io.github.retryreactive.boot;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Retries a bean's method under a configured policy. The method is called when its result is subscribed to, and again
 * for each further attempt. An exception that it throws fails that attempt. It must return a {@code Mono}, {@code Flux} or
 * {@code Publisher}, or RxJava's {@code Single}, {@code Maybe}, {@code Completable}, {@code Observable} or {@code Flowable}.
 * Another return type, an unknown policy, or a private, static or final method stops start-up.
 *
 * <p>It works through a proxy, so it has no effect when a bean calls its own method. Add {@link Idempotent} if the method is
 * safe to repeat. It is then also retried when the outcome of an attempt is unknown, and it may use a policy with a hedge.
 * The annotation does not choose a target, so pass a {@code Targets} bean to a client or to {@code across} for that.
 *
 * <p>On a class or an interface, it applies to the methods with those types that the class and its subclasses declare.
 * A method's own annotation wins, and {@link NoRetry} gives a method one attempt. You can also compose an annotation of your
 * own from this one.
 *
 * <h2>Caches</h2>
 *
 * <p>With {@code @Cacheable}, the cache is asked first. A hit does not wait for the pacer or meet the gate, and a failure of the
 * cache itself is not retried.
 *
 * <p>With {@code sync = true}, a load runs under the deadline and the outer layers of the caller that started it. The other
 * callers wait for it, and run the method themselves if that caller's limits cut it short. Only a transformer or a timeout of
 * their own limits that wait. The load of a method that returns an RxJava type does not see its caller's layers.
 *
 * <h2>Transactions</h2>
 *
 * <p>The retry runs outside {@code @Transactional}, so each attempt has its own transaction. An attempt in which a transaction
 * has committed is not repeated, unless that was {@code readOnly}, the method is {@link Idempotent}, or the policy has {@code
 * idempotency: always}. The manual's page on Spring Boot lists the cases that can still write twice.
 *
 * <p>If the policy retries the failure, an attempt is repeated when:
 *
 * <ul>
 *   <li>Spring rolls back after an error.
 *   <li>The commit fails with a conflict.
 *   <li>The transaction's own connection is lost before the commit, so that the rollback fails too. This method must be the
 *       transactional one.
 *   <li>A timeout fires while this method's reactive transaction waits for its connection or for {@code BEGIN}. The method is
 *       never called for that attempt.
 * </ul>
 *
 * <p>An attempt is not repeated when:
 *
 * <ul>
 *   <li>Spring commits after an error. It does so for a checked exception, such as {@code ConnectException} or {@code
 *       TimeoutException}, and for {@code noRollbackFor}. Use {@code rollbackFor = Exception.class} to have these rolled back.
 *   <li>The commit fails in another way than with a conflict, a hook fails after it, or {@code attempt-timeout} fires once it
 *       has begun.
 *   <li>A blocking transaction manager commits when the method returns, and its {@code Mono} fails afterwards.
 *   <li>A reactive transaction is cancelled while its method runs, by a timeout or by a failure beside it in a {@code zip}.
 *   <li>The attempt has changed the {@code @Version} of an argument, or of an element of a collection, map or array argument. In
 *       a {@code @Transactional} method, a new {@code @Id} counts too, except on a MongoDB {@code @Document}. This holds even
 *       if the method is {@link Idempotent}, and also for the layers around it.
 *   <li>The method, or a {@code @Transactional} bean that it calls, joins a transaction that began outside it. Retry the method
 *       that begins the transaction, which is repeated as a whole. In a blocking transaction, even {@link Idempotent} does not
 *       lift this, since a retry runs on another thread.
 * </ul>
 *
 * <p>The transactions of other {@code @Transactional} beans that an attempt calls count too, including {@code REQUIRES_NEW}, and
 * so do those inside a transformer of your own. Another bean's blocking transaction counts only if this method's own body calls
 * it. A transaction that tries to commit after its attempt was given up for a retry is rolled back.
 *
 * <p>With R2DBC, the starter makes one round trip before a rollback, so that a statement which the connection's thread was about
 * to send goes first. Spring sends no rollback if it is cancelled during {@code BEGIN}, and the pool would then hand the open
 * transaction to its next user. Inside an attempt, the starter therefore lets the transaction begin and has it rolled back. A
 * cancelled attempt keeps its place in the pool's queue until then.
 *
 * <h2>Threads</h2>
 *
 * <p>Under a blocking transaction manager, a retry runs on {@code boundedElastic()}, or RxJava's {@code io()}, and not on the
 * timer's thread. A first attempt that has waited for a pacer still starts on that thread.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@Inherited
@Reflective
public @interface Retried {

    /** The name of a policy under {@code retryreactive.policies}. */
    String value();
}

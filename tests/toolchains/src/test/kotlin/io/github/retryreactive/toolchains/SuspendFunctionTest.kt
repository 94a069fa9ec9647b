package io.github.retryreactive.toolchains

import io.github.retryreactive.Backoff
import io.github.retryreactive.Idempotency
import io.github.retryreactive.RetryPolicy
import io.github.retryreactive.RetryRule
import io.github.retryreactive.reactor.ReactorRetry
import io.github.retryreactive.rxjava.RxRetry
import java.io.IOException
import java.time.Duration
import java.util.concurrent.ThreadFactory
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicInteger
import kotlin.time.Duration.Companion.hours
import kotlin.time.Duration.Companion.minutes
import kotlin.time.Duration.Companion.nanoseconds
import kotlin.time.Duration.Companion.seconds
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.ExperimentalCoroutinesApi
import kotlinx.coroutines.Job
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.asContextElement
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.isActive
import kotlinx.coroutines.job
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.reactor.asCoroutineContext
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.reactor.mono
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.rx3.await
import kotlinx.coroutines.rx3.rxSingle
import kotlinx.coroutines.test.TestScope
import kotlinx.coroutines.test.advanceUntilIdle
import kotlinx.coroutines.test.currentTime
import kotlinx.coroutines.test.runTest
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.CsvSource
import org.junit.jupiter.params.provider.ValueSource
import reactor.core.Disposable
import reactor.core.publisher.Mono
import reactor.core.scheduler.Scheduler
import reactor.core.scheduler.Schedulers
import reactor.util.context.Context

suspend fun <T> RetryPolicy.retrying(block: suspend () -> T): T =
    mono(currentCoroutineContext().minusKey(Job)) { listOf(block()) }
        .transform(ReactorRetry.transformer(this))
        .awaitSingle()
        .single()

suspend fun <T> RetryPolicy.retryingWithRx(block: suspend () -> T): T =
    rxSingle(currentCoroutineContext().minusKey(Job)) { listOf(block()) }
        .compose(RxRetry.transformer<List<T>>(this))
        .await()
        .single()

/** Runs a test in which the waits and time limits of Reactor retries follow the virtual time of `runTest`. */
@OptIn(ExperimentalCoroutinesApi::class)
fun runRetryTest(body: suspend TestScope.() -> Unit) = runTest {
    val virtual = object : Scheduler {
        override fun now(unit: TimeUnit) = unit.convert(currentTime, TimeUnit.MILLISECONDS)
        override fun createWorker() = throw UnsupportedOperationException()
        override fun schedule(task: Runnable) = schedule(task, 0, TimeUnit.MILLISECONDS)
        override fun schedule(task: Runnable, time: Long, unit: TimeUnit): Disposable {
            val timer = launch {
                delay(unit.toNanos(time).nanoseconds)
                task.run()
            }
            return Disposable { timer.cancel() }
        }
    }
    val real = Schedulers.setFactoryWithSnapshot(object : Schedulers.Factory {
        override fun newParallel(parallelism: Int, threads: ThreadFactory) = virtual
    })
    coroutineContext.job.invokeOnCompletion { Schedulers.resetFrom(real) }
    body()
}

@OptIn(ExperimentalCoroutinesApi::class)
@Timeout(60)
class SuspendFunctionTest {
    private val attempts = AtomicInteger()
    private val builder = RetryPolicy.builder().maxAttempts(3).backoff(Backoff.fixed(Duration.ofMillis(1)))

    private suspend fun <T> call(library: String, block: suspend (attempt: Int) -> T): Result<T> {
        val counted = suspend { block(attempts.incrementAndGet()) }
        return runCatching {
            if (library == "reactor") builder.build().retrying(counted) else builder.build().retryingWithRx(counted)
        }
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun aTransientFailureRunsTheFunctionAgain(library: String): Unit = runBlocking {
        val result = call(library) { attempt -> if (attempt < 3) throw IOException("reset") else "sunny" }

        assertThat(result.getOrThrow()).isEqualTo("sunny")
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun kotlinsTimeoutIsRetriedWhenARuleNamesIt(library: String): Unit = runBlocking {
        builder.alsoRetry(RetryRule.on(TimeoutCancellationException::class.java))

        val result = call(library) { attempt -> if (attempt < 3) withTimeout(1) { awaitCancellation() } else "sunny" }

        assertThat(result.getOrThrow()).isEqualTo("sunny")
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun aPlainCancellationIsNeverRetried(library: String): Unit = runBlocking {
        builder.alsoRetry(RetryRule.on(Exception::class.java))

        val result = call<String>(library) { throw CancellationException("stop") }

        assertThat(result.exceptionOrNull()).isInstanceOf(CancellationException::class.java)
        assertThat(attempts).hasValue(1)
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun cancellingTheCallerCancelsTheAttempt(library: String): Unit = runBlocking {
        val started = CompletableDeferred<Unit>()
        val ended = CompletableDeferred<Unit>()
        val caller = launch {
            call<Unit>(library) {
                try {
                    started.complete(Unit)
                    awaitCancellation()
                } finally {
                    ended.complete(Unit)
                }
            }
        }

        started.await()
        caller.cancelAndJoin()
        ended.await()

        assertThat(attempts).hasValue(1)
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun everyAttemptRunsInTheCallersContext(library: String): Unit = runBlocking {
        val user = ThreadLocal<String>()
        val callersThread = Thread.currentThread()
        val seen = mutableListOf<List<Any?>>()

        withContext(CoroutineName("checkout") + user.asContextElement("ada") + Context.of("trace", 7).asCoroutineContext()) {
            call<Unit>(library) {
                val context = currentCoroutineContext()
                val trace = context[ReactorContext]?.context?.get<Int>("trace")
                seen += listOf(Thread.currentThread(), context[CoroutineName]?.name, user.get(), trace)
                throw IOException("reset")
            }
        }

        assertThat(seen).hasSize(3).containsOnly(listOf(callersThread, "checkout", "ada", 7))
        assertThat(user.get()).isNull()
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun failedAttemptsLeaveTheCallersJobActive(library: String): Unit = runBlocking {
        val result = call(library) { coroutineScope { launch { throw IOException("reset") } } }

        assertThat(result.exceptionOrNull()).isInstanceOf(IOException::class.java)
        assertThat(attempts).hasValue(3)
        assertThat(isActive).isTrue()
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun nullAndUnitAreResultsLikeAnyOther(library: String): Unit = runBlocking {
        assertThat(call<String?>(library) { null }.getOrThrow()).isNull()
        assertThat(call(library) {}.getOrThrow()).isEqualTo(Unit)
        assertThat(attempts).hasValue(2)
    }

    @Test
    fun nestedRetriesDoNotMultiply(): Unit = runBlocking {
        val result = runCatching {
            builder.build().retrying { call<Unit>("reactor") { throw IOException("reset") }.getOrThrow() }
        }

        assertThat(result.exceptionOrNull()).isInstanceOf(IOException::class.java)
        assertThat(attempts).hasValue(3)
    }

    @ParameterizedTest
    @CsvSource("reactor, 1", "rxjava, 3")
    fun onlyReactorsContextKeepsANestedWriteFromBeingRepeated(library: String, expectedWrites: Int): Unit = runBlocking {
        val writing = RetryPolicy.builder().idempotency(Idempotency.NEVER).build()
        val writes = AtomicInteger()
        val write = suspend { writes.incrementAndGet() }

        call<Unit>(library) {
            withContext(Dispatchers.IO) { if (library == "reactor") writing.retrying(write) else writing.retryingWithRx(write) }
            throw IOException("A later step failed")
        }

        assertThat(writes).hasValue(expectedWrites)
    }

    @Test
    fun cancellingTheCallerDuringAWaitStartsNoMoreAttempts() = runRetryTest {
        builder.backoff(Backoff.fixed(Duration.ofMinutes(1)))
        val caller = launch { call<Unit>("reactor") { throw IOException("reset") } }

        delay(90.seconds)
        caller.cancelAndJoin()
        advanceUntilIdle()

        assertThat(attempts).hasValue(2)
    }

    @Test
    fun theCallerDoesNotWaitForACancelledAttemptToCleanUp() = runRetryTest {
        val caller = launch {
            call<Unit>("reactor") {
                try {
                    awaitCancellation()
                } finally {
                    withContext(NonCancellable) { delay(5.seconds) }
                }
            }
        }

        delay(1.seconds)
        caller.cancelAndJoin()

        assertThat(currentTime).isEqualTo(1_000)
    }

    @Test
    fun waitsAndTimeoutsFollowTheVirtualTimeOfRunTest() = runRetryTest {
        builder.backoff(Backoff.fixed(Duration.ofMinutes(10))).attemptTimeout(Duration.ofMinutes(1))

        val result = call("reactor") { attempt ->
            delay(if (attempt < 3) 1.hours else 5.seconds)
            "sunny"
        }

        assertThat(result.getOrThrow()).isEqualTo("sunny")
        assertThat(currentTime).isEqualTo((22.minutes + 5.seconds).inWholeMilliseconds)
    }

    @Test
    fun maxElapsedFollowsTheVirtualTimeOfRunTest() = runRetryTest {
        builder.maxAttempts(100).backoff(Backoff.fixed(Duration.ofMinutes(10))).maxElapsed(Duration.ofMinutes(45))

        call<Unit>("reactor") { throw IOException("reset") }

        assertThat(attempts).hasValue(5)
        assertThat(currentTime).isEqualTo(40.minutes.inWholeMilliseconds)
    }

    @Test
    fun theRealSchedulerIsBackAfterAVirtualTestEvenIfItFailed() {
        assertThatThrownBy { runRetryTest { throw IOException("failed") } }.isInstanceOf(IOException::class.java)

        assertThat(Mono.delay(Duration.ofMillis(1)).map { Thread.currentThread().name }.block()).startsWith("parallel-")
    }
}

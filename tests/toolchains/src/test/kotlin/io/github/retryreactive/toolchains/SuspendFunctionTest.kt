package io.github.retryreactive.toolchains

import io.github.retryreactive.Backoff
import io.github.retryreactive.RetryPolicy
import io.github.retryreactive.RetryRule
import io.github.retryreactive.reactor.ReactorRetry
import io.github.retryreactive.rxjava.RxRetry
import java.io.IOException
import java.time.Duration
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.reactor.mono
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.rx3.await
import kotlinx.coroutines.rx3.rxSingle
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource

suspend fun <T : Any> RetryPolicy.retrying(block: suspend () -> T): T =
    mono { block() }.transform(ReactorRetry.transformer(this)).awaitSingle()

suspend fun <T : Any> RetryPolicy.retryingWithRx(block: suspend () -> T): T =
    rxSingle { block() }.compose(RxRetry.transformer<T>(this)).await()

@Timeout(60)
class SuspendFunctionTest {
    private val attempts = AtomicInteger()
    private val builder = RetryPolicy.builder().maxAttempts(3).backoff(Backoff.fixed(Duration.ofMillis(1)))

    private suspend fun call(library: String, block: suspend (attempt: Int) -> String): Result<String> {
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

        val result = call(library) { throw CancellationException("stop") }

        assertThat(result.exceptionOrNull()).isInstanceOf(CancellationException::class.java)
        assertThat(attempts).hasValue(1)
    }

    @ParameterizedTest
    @ValueSource(strings = ["reactor", "rxjava"])
    fun cancellingTheCallerCancelsTheAttempt(library: String): Unit = runBlocking {
        val started = CompletableDeferred<Unit>()
        val ended = CompletableDeferred<Unit>()
        val caller = launch {
            call(library) {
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
}

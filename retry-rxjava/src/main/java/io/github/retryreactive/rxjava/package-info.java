/** Retries for RxJava 3's five types. Start at {@link io.github.retryreactive.rxjava.RxRetry}. */
@NullMarked
package io.github.retryreactive.rxjava;

import org.jspecify.annotations.NullMarked;

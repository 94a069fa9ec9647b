/** Retries for every RxJava call of a Retrofit client. Start at {@link io.github.retryreactive.rxjava.retrofit.RetrofitRetry}. */
@NullMarked
package io.github.retryreactive.rxjava.retrofit;

import org.jspecify.annotations.NullMarked;

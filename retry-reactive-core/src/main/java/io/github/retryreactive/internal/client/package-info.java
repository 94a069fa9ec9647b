/** The rules for HTTP requests that the WebClient filter and the Retrofit adapter share. Not API. */
@NullMarked
package io.github.retryreactive.internal.client;

import org.jspecify.annotations.NullMarked;

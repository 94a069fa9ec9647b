/** What the WebClient filter and the Retrofit adapter share: options, request rules, keys and base URIs. Not API. */
@NullMarked
package io.github.retryreactive.internal.client;

import org.jspecify.annotations.NullMarked;

/** Not API: what is public here is public only for the WebClient package, and may change in any release. */
@NullMarked
package io.github.retryreactive.reactor.internal;

import org.jspecify.annotations.NullMarked;

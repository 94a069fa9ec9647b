/** The forms of backoff, and the position of one call in its sequence of delays. Not API. */
@NullMarked
package io.github.retryreactive.internal.backoff;

import org.jspecify.annotations.NullMarked;

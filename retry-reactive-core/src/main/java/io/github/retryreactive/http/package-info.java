/** HTTP's rules for retries, with no client's types: which statuses pass, what is safe to repeat, and server hints. */
@NullMarked
package io.github.retryreactive.http;

import org.jspecify.annotations.NullMarked;

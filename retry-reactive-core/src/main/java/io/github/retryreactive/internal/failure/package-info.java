/** What an error means: its cause chain, and one classifier for each protocol. Not API. */
@NullMarked
package io.github.retryreactive.internal.failure;

import org.jspecify.annotations.NullMarked;

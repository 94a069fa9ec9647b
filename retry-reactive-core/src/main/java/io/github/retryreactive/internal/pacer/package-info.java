/** The pacer: its line, and what it learns from the service's answers. Not API. */
@NullMarked
package io.github.retryreactive.internal.pacer;

import org.jspecify.annotations.NullMarked;

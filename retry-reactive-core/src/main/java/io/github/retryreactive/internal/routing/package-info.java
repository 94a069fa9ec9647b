/** What is known of each target of a call, and how one is chosen. Not API. */
@NullMarked
package io.github.retryreactive.internal.routing;

import org.jspecify.annotations.NullMarked;

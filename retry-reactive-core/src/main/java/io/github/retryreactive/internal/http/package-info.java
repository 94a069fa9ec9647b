/** Parsers for the values of response headers. Not API. */
@NullMarked
package io.github.retryreactive.internal.http;

import org.jspecify.annotations.NullMarked;

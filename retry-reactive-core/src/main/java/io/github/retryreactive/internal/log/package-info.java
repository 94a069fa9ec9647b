/** What the library writes to the log, and how it keeps text from outside harmless. Not API. */
@NullMarked
package io.github.retryreactive.internal.log;

import org.jspecify.annotations.NullMarked;

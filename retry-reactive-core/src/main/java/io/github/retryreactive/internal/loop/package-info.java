/** The one loop that runs every call: its steps, its timers, and the record of each attempt. Not API. */
@NullMarked
package io.github.retryreactive.internal.loop;

import org.jspecify.annotations.NullMarked;

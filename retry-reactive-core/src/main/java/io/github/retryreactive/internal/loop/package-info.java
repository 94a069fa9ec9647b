/**
 * The one loop that runs every call: its steps, its timers, admission, the record of each attempt, and what layers tell
 * each other. Not API.
 */
@NullMarked
package io.github.retryreactive.internal.loop;

import org.jspecify.annotations.NullMarked;

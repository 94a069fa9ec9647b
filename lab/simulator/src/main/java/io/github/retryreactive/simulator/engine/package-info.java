/** Runs the library's own decisions on virtual time. No retry rule lives here. */
@NullMarked
package io.github.retryreactive.simulator.engine;

import org.jspecify.annotations.NullMarked;

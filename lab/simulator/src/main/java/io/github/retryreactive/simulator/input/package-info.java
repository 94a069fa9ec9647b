/** Turns options into policies and numbers, or into one clear line about what is wrong. */
@NullMarked
package io.github.retryreactive.simulator.input;

import org.jspecify.annotations.NullMarked;

/** The command line of {@code lab/simulate}. */
@NullMarked
package io.github.retryreactive.simulator;

import org.jspecify.annotations.NullMarked;

/** The model of slow answers, which runs the real Reactor transformer on virtual time. */
@NullMarked
package io.github.retryreactive.simulator.hedge;

import org.jspecify.annotations.NullMarked;

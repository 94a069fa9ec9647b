/** Steady traffic through an outage: simulated, or on loopback sockets. */
@NullMarked
package io.github.retryreactive.simulator.storm;

import org.jspecify.annotations.NullMarked;

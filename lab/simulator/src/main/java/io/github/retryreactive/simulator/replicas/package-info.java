/** Calls to a service with several replicas, some of which are slow, broken or rate-limited. */
@NullMarked
package io.github.retryreactive.simulator.replicas;

import org.jspecify.annotations.NullMarked;

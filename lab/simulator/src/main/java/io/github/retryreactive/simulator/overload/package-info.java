/** Services that run out of capacity, and the batches and people that call them. */
@NullMarked
package io.github.retryreactive.simulator.overload;

import org.jspecify.annotations.NullMarked;

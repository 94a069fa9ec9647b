/** Batches and steady traffic against services that limit their rate or go away. */
@NullMarked
package io.github.retryreactive.simulator.gauntlet;

import org.jspecify.annotations.NullMarked;

/** The models in which a fixed crowd of clients makes one call each, and what all models' commands share. */
@NullMarked
package io.github.retryreactive.simulator.model;

import org.jspecify.annotations.NullMarked;

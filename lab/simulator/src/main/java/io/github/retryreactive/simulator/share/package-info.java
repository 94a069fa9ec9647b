/** A batch and people who share one pacer, and so one service's limit. */
@NullMarked
package io.github.retryreactive.simulator.share;

import org.jspecify.annotations.NullMarked;

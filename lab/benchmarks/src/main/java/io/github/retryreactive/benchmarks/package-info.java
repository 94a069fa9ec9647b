/** What {@code lab/bench} runs. */
@NullMarked
package io.github.retryreactive.benchmarks;

import org.jspecify.annotations.NullMarked;

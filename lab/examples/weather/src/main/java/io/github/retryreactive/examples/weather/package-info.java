/** The demo that {@code lab/demo} runs. */
@NullMarked
package io.github.retryreactive.examples.weather;

import org.jspecify.annotations.NullMarked;

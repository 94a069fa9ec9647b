/** Tables, CSV, the HTML report and progress. */
@NullMarked
package io.github.retryreactive.simulator.output;

import org.jspecify.annotations.NullMarked;

/** The state behind budgets, gates and hedging, which all calls of a policy share. Not API. */
@NullMarked
package io.github.retryreactive.internal.limit;

import org.jspecify.annotations.NullMarked;

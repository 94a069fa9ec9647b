/** Not API. The properties are; the records that describe them are public only so that IDEs can complete them. */
@NullMarked
package io.github.retryreactive.boot.internal;

import org.jspecify.annotations.NullMarked;

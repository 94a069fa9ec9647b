/** Not API: machinery that this library's adapters share, public only for their sake. It may change in any release. */
@NullMarked
package io.github.retryreactive.internal;

import org.jspecify.annotations.NullMarked;

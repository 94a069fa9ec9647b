/** Not API: what is public here is public only for this library's other packages, and may change in any release. */
@NullMarked
package io.github.retryreactive.rxjava.internal;

import org.jspecify.annotations.NullMarked;

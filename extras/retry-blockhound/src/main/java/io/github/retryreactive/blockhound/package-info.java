/** The BlockHound integration of {@code retry-reactor}. Applications do not need to call it. */
package io.github.retryreactive.blockhound;

package io.github.retryreactive.internal.log;

import io.github.retryreactive.RetryListener;

/**
 * One of this library's listeners that writes no log, such as its meters. The starter adds these without being asked, so
 * they must not switch off the warnings that a policy without listeners gives.
 */
public interface SilentListener extends RetryListener {}

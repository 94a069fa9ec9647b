package io.github.retryreactive.benchmarks;

import org.openjdk.jmh.annotations.Threads;

/**
 * The same calls, with each budget and gate shared by a thread on every core. The throttle counts every outcome in one
 * shared record, so threads that do nothing else contend for it.
 */
@Threads(Threads.MAX)
public class SharedByThreads extends Features {}

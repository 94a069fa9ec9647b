package io.github.retryreactive.benchmarks;

import org.openjdk.jmh.annotations.Threads;

/** The same calls, with each budget and gate shared by a thread on every core. */
@Threads(Threads.MAX)
public class SharedByThreads extends Features {}

package io.github.retryreactive.boot;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Collects what the library logs while it is open. */
final class Warnings implements AutoCloseable {
    final List<String> lines = new CopyOnWriteArrayList<>();
    private final Logger logger = Logger.getLogger("io.github.retryreactive");

    Warnings() {
        // A test that starts Boot copies the level OFF from logback-test.xml to the root logger.
        logger.setLevel(Level.INFO);
        logger.setFilter(record -> !lines.add(record.getMessage()));
    }

    @Override
    public void close() {
        logger.setFilter(null);
        logger.setLevel(null);
    }
}

package io.github.retryreactive.boot.internal;

import io.github.retryreactive.Targets;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the properties say about one service's targets. */
public final class ConfiguredTargets {
    final String name;

    /** Null if the application's own bean is meant. */
    final @Nullable Targets<URI> listed;

    final List<String> httpServices;
    final Section section;

    ConfiguredTargets(String name, @Nullable Targets<URI> listed, List<String> httpServices, Section section) {
        this.name = name;
        this.listed = listed;
        this.httpServices = httpServices;
        this.section = section;
    }

    /** Returns true if the properties list the targets, so that the starter defines their bean. */
    public boolean isListed() {
        return listed != null;
    }
}

package io.github.retryreactive.boot.internal;

import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * A condition on a boolean property. Boot's own compares text, so it would silently take {@code yes}, {@code on} or a
 * {@code true} with a trailing space for false, although binding accepts them.
 */
public abstract class Switch implements Condition {
    private final String key;
    private final boolean byDefault;

    private Switch(String key, boolean byDefault) {
        this.key = key;
        this.byDefault = byDefault;
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return Boolean.TRUE.equals(
                Binder.get(context.getEnvironment()).bind(key, Boolean.class).orElse(byDefault));
    }

    /** Off by default. */
    public static final class ServerFilter extends Switch {
        ServerFilter() {
            super(Names.PREFIX + ".server-filter.enabled", false);
        }
    }

    /** On by default. */
    public static final class Tracing extends Switch {
        Tracing() {
            super(Names.PREFIX + ".tracing.enabled", true);
        }
    }

    /** Off by default. */
    public static final class WritableEndpoint extends Switch {
        WritableEndpoint() {
            super(Names.PREFIX + ".endpoint.writable", false);
        }
    }

    /** Off by default. */
    public static final class Health extends Switch {
        Health() {
            super("management.health.retries.enabled", false);
        }
    }
}

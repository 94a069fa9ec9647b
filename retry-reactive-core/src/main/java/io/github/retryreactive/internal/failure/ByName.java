package io.github.retryreactive.internal.failure;

import org.jspecify.annotations.Nullable;

/**
 * Reads errors of libraries that the core does not depend on. Every name used here needs a keep rule in {@code
 * META-INF/proguard}, or a shrinker renames the class.
 */
final class ByName {
    private ByName() {}

    static boolean is(Throwable error, String className) {
        return typeOf(error, className) != null;
    }

    /** Returns the error's class or superclass of that name, or null. */
    static @Nullable Class<?> typeOf(Throwable error, String className) {
        Class<?> type = error.getClass();
        while (type != null && !type.getName().equals(className)) {
            type = type.getSuperclass();
        }
        return type;
    }

    /** Calls a getter that the public class {@code type} has. Returns null if this version of the library lacks it. */
    static @Nullable Object get(Class<?> type, Object target, String getter) {
        try {
            return type.getMethod(getter).invoke(target);
        } catch (ReflectiveOperationException missing) {
            return null;
        }
    }

    static String messageOf(Throwable error) {
        String message = error.getMessage();
        return message == null ? "" : message;
    }
}

package io.github.retryreactive.internal.failure;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/**
 * An object of a library that the core does not depend on, or nothing. A call on nothing gives nothing, and so does a
 * method that this version of the library lacks. Every name used with it needs a keep rule in {@code META-INF/proguard}.
 */
final class Reflected {
    private static final Reflected NOTHING = new Reflected(Object.class, null);

    /** The declared type, because the object's own class may not be public. */
    private final Class<?> type;

    final @Nullable Object value;

    private Reflected(Class<?> type, @Nullable Object value) {
        this.type = type;
        this.value = value;
    }

    /** Returns the error as the class or superclass that has one of these names, or nothing. */
    static Reflected of(Throwable error, String... classNames) {
        for (Class<?> type = error.getClass(); !isRoot(type); type = type.getSuperclass()) {
            String own = type.getName();
            for (String name : classNames) {
                // Nearly every comparison fails, and a string keeps its hash.
                if (own.hashCode() == name.hashCode() && own.equals(name)) {
                    return new Reflected(type, error);
                }
            }
        }
        return NOTHING;
    }

    /** These belong to no library, and every error has one of them. Stopping there saves most of the comparisons. */
    private static boolean isRoot(Class<?> type) {
        return type == RuntimeException.class || type == Exception.class || type == Throwable.class;
    }

    /** Returns true if the error is of a class that has one of these names. */
    static boolean is(Throwable error, String... classNames) {
        return of(error, classNames).exists();
    }

    boolean exists() {
        return value != null;
    }

    Reflected call(String getter) {
        return invoke(getter, new Class<?>[0]);
    }

    <A> Reflected call(String name, Class<A> parameterType, A argument) {
        return invoke(name, new Class<?>[] {parameterType}, argument);
    }

    private Reflected invoke(String name, Class<?>[] parameterTypes, Object... arguments) {
        if (value == null) {
            return NOTHING;
        }
        try {
            Method method = type.getMethod(name, parameterTypes);
            return new Reflected(method.getReturnType(), method.invoke(value, arguments));
        } catch (ReflectiveOperationException missing) {
            return NOTHING;
        }
    }

    @Nullable
    String text() {
        return value instanceof String text ? text : null;
    }

    /** Returns 0 for nothing. */
    int number() {
        return value instanceof Integer number ? number : 0;
    }
}

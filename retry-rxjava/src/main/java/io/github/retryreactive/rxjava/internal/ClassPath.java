package io.github.retryreactive.rxjava.internal;

/** An application may have this module on the module path, and Retrofit, OkHttp or Okio on the class path. */
final class ClassPath {
    private ClassPath() {}

    /** Lets this module use the class path. It calls {@code Module.addReads} by reflection, because Android lacks it. */
    static void makeReadable() {
        ClassLoader loader = ClassPath.class.getClassLoader();
        if (loader == null) {
            return;
        }
        try {
            Object own = Class.class.getMethod("getModule").invoke(ClassPath.class);
            Object unnamed = ClassLoader.class.getMethod("getUnnamedModule").invoke(loader);
            if (!own.equals(unnamed)) {
                own.getClass().getMethod("addReads", own.getClass()).invoke(own, unnamed);
            }
        } catch (ReflectiveOperationException noModules) {
            // Without modules, every class can use every other.
        }
    }
}

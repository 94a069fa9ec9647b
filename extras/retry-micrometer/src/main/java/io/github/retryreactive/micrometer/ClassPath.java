package io.github.retryreactive.micrometer;

/** An application may have this module on the module path, and parts of Micrometer on the class path. */
final class ClassPath {
    private ClassPath() {}

    /** Lets this module use the class path. Only the module itself may ask for that. */
    static void makeReadable() {
        Module own = ClassPath.class.getModule();
        if (own.isNamed()) {
            own.addReads(own.getClassLoader().getUnnamedModule());
        }
    }
}

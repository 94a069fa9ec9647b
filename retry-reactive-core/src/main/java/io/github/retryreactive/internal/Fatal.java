package io.github.retryreactive.internal;

/** The errors that Reactor and RxJava rethrow instead of signalling, because the JVM may be unable to go on. */
public final class Fatal {
    private Fatal() {}

    public static boolean is(Throwable error) {
        return error instanceof VirtualMachineError || error instanceof LinkageError || error instanceof ThreadDeath;
    }

    /** Throws the error if it is fatal. */
    public static void rethrow(Throwable error) {
        if (is(error)) {
            throw (Error) error;
        }
    }
}

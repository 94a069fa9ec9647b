package io.github.retryreactive.internal.failure;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Takes apart the errors in which Reactor and RxJava combine several, as {@code zipDelayError} does. */
final class Composites {
    private static final String REACTOR = "reactor.core.Exceptions$CompositeException";
    private static final String RXJAVA = "io.reactivex.rxjava3.exceptions.CompositeException";

    /** Reactor adds these to any error, to show where it passed. */
    private static final String TRACEBACK = "reactor.core.publisher.FluxOnAssembly$OnAssemblyException";

    private static final String BLOCK_TRACE = "#block terminated with an error";

    private Composites() {}

    /**
     * Returns the errors that a composite in the cause chain combines, or none.
     *
     * @param opened the composites that were taken apart already, since one may contain itself
     */
    static List<Throwable> membersOf(Throwable error, List<Throwable> opened) {
        Throwable composite = Causes.find(error, link -> Reflected.is(link, REACTOR, RXJAVA));
        if (composite == null || opened.stream().anyMatch(earlier -> earlier == composite)) {
            return new ArrayList<>();
        }
        opened.add(composite);
        List<?> listed = Reflected.of(composite, RXJAVA).call("getExceptions").value instanceof List<?> list
                ? list
                : Arrays.asList(composite.getSuppressed());
        List<Throwable> members = new ArrayList<>();
        for (Object each : listed) {
            if (each instanceof Throwable member
                    && !Reflected.is(member, TRACEBACK)
                    && !BLOCK_TRACE.equals(member.getMessage())) {
                members.add(member);
            }
        }
        return members;
    }
}

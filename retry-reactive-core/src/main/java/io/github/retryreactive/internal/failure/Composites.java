package io.github.retryreactive.internal.failure;

import io.github.retryreactive.RetriesStoppedException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/** Takes apart the errors in which Reactor and RxJava combine several, as {@code zipDelayError} does. */
public final class Composites {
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
    public static List<Throwable> membersOf(List<Throwable> chain, List<Throwable> opened) {
        Throwable composite = Causes.find(chain, link -> Reflected.is(link, REACTOR, RXJAVA));
        if (composite == null || opened.stream().anyMatch(earlier -> earlier == composite)) {
            return Collections.emptyList();
        }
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
        return Collections.unmodifiableList(members);
    }

    /** Returns the error, those that it suppresses or combines, and the causes of them all. */
    public static Set<Throwable> partsOf(Throwable error) {
        // What a stop suppresses is the error of a hook or a refresh, which was no part of the attempt.
        boolean isStop = error instanceof RetriesStoppedException;
        return partsOf(error, isStop ? Collections.emptyList() : Arrays.asList(error.getSuppressed()));
    }

    /** Returns those of an error's parts that a policy's rules read, which leaves out what it only suppresses. */
    public static Set<Throwable> judgedPartsOf(Throwable error) {
        return partsOf(error, Collections.emptyList());
    }

    private static Set<Throwable> partsOf(Throwable error, List<Throwable> suppressed) {
        Set<Throwable> parts = Collections.newSetFromMap(new IdentityHashMap<>());
        Queue<Throwable> unread = new ArrayDeque<>(suppressed);
        for (Throwable next = error; next != null; next = unread.poll()) {
            List<Throwable> chain = Causes.of(next);
            if (parts.addAll(chain)) {
                unread.addAll(membersOf(chain, Collections.emptyList()));
            }
        }
        return parts;
    }
}

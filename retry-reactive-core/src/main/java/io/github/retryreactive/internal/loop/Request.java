package io.github.retryreactive.internal.loop;

import io.github.retryreactive.spi.FailureReader;
import java.util.Set;

/** The reader of a call that is one HTTP request, which knows more than an operator can. */
public interface Request extends FailureReader {

    /** Returns false if the user asked for one attempt only. */
    boolean mayRetry();

    /** Returns true if two attempts at this request may run at the same time. */
    boolean mayHedge();

    /** Hears what the call amounts to when it stops on a failure. */
    void onStop(Set<Deed> deeds);
}

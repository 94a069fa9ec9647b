package io.github.retryreactive.blockhound;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/** The two things that BlockHound must allow this library. {@code BlockHound.install()} finds this by itself. */
public final class BlockHoundAllowances implements BlockHoundIntegration {
    @Override
    public void applyTo(BlockHound.Builder builder) {
        // Cancelling any timer, Reactor's own too, takes the lock of the JDK's timer queue for an instant. Reactor's
        // integration allows that lock in offer and take, but not here.
        builder.allowBlockingCallsInside(ScheduledThreadPoolExecutor.class.getName() + "$DelayedWorkQueue", "remove");
        // At most one line a minute, which the user did not ask for and so should not fail a test for.
        builder.allowBlockingCallsInside("io.github.retryreactive.internal.log.Warnings", "warn");
    }
}

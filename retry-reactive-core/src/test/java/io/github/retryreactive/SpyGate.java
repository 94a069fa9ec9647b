package io.github.retryreactive;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A gate that a test opens and shuts, and that notes what it hears. */
final class SpyGate implements Gate, Gate.Permit {
    final List<String> heard = new ArrayList<>();
    boolean shut;
    Duration shutFor = Duration.ZERO;

    @Override
    public Optional<Permit> tryAcquire(CallContext call) {
        heard.add(shut ? "refused" : "acquired");
        return shut ? Optional.empty() : Optional.of(this);
    }

    @Override
    public boolean staysShutFor(CallContext call, Duration wait) {
        return wait.compareTo(shutFor) < 0;
    }

    @Override
    public void onSuccess(CallContext call) {
        heard.add("success");
    }

    @Override
    public void onFailure(CallContext call, Throwable failure) {
        heard.add("failure");
    }

    @Override
    public void onIgnored(CallContext call) {
        heard.add("ignored");
    }
}

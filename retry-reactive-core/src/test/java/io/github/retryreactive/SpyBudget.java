package io.github.retryreactive;

import java.util.ArrayList;
import java.util.List;

/** A budget that pays for everything, and notes what it hears. */
final class SpyBudget implements RetryBudget {
    final List<String> heard = new ArrayList<>();

    @Override
    public void onCall(CallContext call) {
        heard.add("call");
    }

    @Override
    public boolean onFailure(CallContext call) {
        return heard.add("failure");
    }

    @Override
    public boolean tryRetry(CallContext call) {
        return heard.add("retry");
    }

    @Override
    public void onSuccess(CallContext call) {
        heard.add("success");
    }
}

package io.github.retryreactive.micrometer;

import io.github.retryreactive.RetryEvent;
import io.github.retryreactive.RetryListener;
import io.github.retryreactive.StopReason;
import io.github.retryreactive.internal.log.SilentListener;
import io.github.retryreactive.internal.loop.PerCallListener;
import io.micrometer.core.instrument.Timer;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds the caller's observation when a call starts, because later events arrive on other threads. */
final class TraceEvents implements PerCallListener, SilentListener {
    /** {@code ObservationThreadLocalAccessor.KEY}, whose class needs the optional context-propagation library. */
    private static final String CONTEXT_KEY = "micrometer.observation";

    private static final RetryListener UNTRACED = event -> {};

    private static final boolean HAS_TRACING = hasTracing();

    private final ObservationRegistry registry;

    TraceEvents(ObservationRegistry registry) {
        this.registry = registry;
    }

    private static boolean hasTracing() {
        try {
            Class.forName("io.micrometer.tracing.Span", false, TraceEvents.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException absent) {
            return false;
        }
    }

    @Override
    public RetryListener forCall(Function<Object, @Nullable Object> context) {
        Observation caller =
                context.apply(CONTEXT_KEY) instanceof Observation found ? found : registry.getCurrentObservation();
        return caller == null || caller.isNoop() ? UNTRACED : event -> add(event, caller);
    }

    @Override
    public void onEvent(RetryEvent event) {
        forCall(key -> null).onEvent(event);
    }

    /**
     * Micrometer's meter handler would count the event under the tags that the observation has so far, which call every
     * unfinished request a success. So an observation that the handler is timing gets the event on its span alone.
     */
    private static void add(RetryEvent event, Observation caller) {
        if (event.type() == RetryEvent.Type.SUCCESS || event.type() == RetryEvent.Type.STOP) {
            // A key of high cardinality reaches the span, but no meter.
            event.target().ifPresent(target -> caller.highCardinalityKeyValue("retryreactive.target", target));
        }
        String name = nameOf(event);
        if (name == null) {
            return;
        }
        if (!caller.getContextView().containsKey(Timer.Sample.class)) {
            caller.event(Observation.Event.of("retryreactive." + name, event.toString()));
        } else if (HAS_TRACING) {
            Spans.addEvent(caller, event.toString());
        }
    }

    /** Returns null for an ending that the caller's span already shows. */
    private static @Nullable String nameOf(RetryEvent event) {
        return switch (event.type()) {
            case RETRY -> "retry";
            case HEDGE -> "hedge";
            case REFRESH -> "refresh";
            case QUEUED -> "queued";
            case DEQUEUED -> "dequeued";
            case SUCCESS -> {
                if (event.wonByHedge()) {
                    yield "hedge.won";
                }
                // The span's tag is not enough after a retry, because the caller's next call replaces it.
                yield event.target().isPresent() && event.attempt() > 1 ? "success" : null;
            }
            case STOP ->
                event.stopReason().equals(Optional.of(StopReason.NOT_RETRYABLE))
                                && event.explanation().isEmpty()
                        ? null
                        : "stop";
            case CANCEL -> null;
        };
    }
}

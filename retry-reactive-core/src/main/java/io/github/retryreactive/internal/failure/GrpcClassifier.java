package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import io.github.retryreactive.RetryHint;
import io.github.retryreactive.http.GrpcPushback;
import java.lang.reflect.Field;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads grpc-java's two status exceptions, and the hints in their trailers. A hint does not prove that nothing was done,
 * because a handler that has written may pass on the status of a call of its own.
 */
final class GrpcClassifier implements FailureClassifier {

    @Override
    public Optional<Verdict> classify(Throwable error) {
        Reflected failure = Reflected.of(error, "io.grpc.StatusRuntimeException", "io.grpc.StatusException");
        if (!(failure.call("getStatus").call("getCode").value instanceof Enum<?> code)) {
            return Optional.empty();
        }
        RetryHint hint = hintIn(failure.call("getTrailers").value);
        Verdict verdict = byCode(code.name(), hint != null, error);
        return Optional.of(hint == null ? verdict : verdict.withHint(hint));
    }

    private static Verdict byCode(String code, boolean hinted, Throwable error) {
        return switch (code) {
            case "UNAVAILABLE" -> Verdicts.ofFailedConnection(error);
            // Without a hint it may mean that the message is too large.
            case "RESOURCE_EXHAUSTED" -> hinted ? Verdict.transientFailure() : Verdict.permanentFailure();
            case "DEADLINE_EXCEEDED", "INTERNAL", "UNKNOWN", "DATA_LOSS" ->
                Verdict.permanentFailure().serviceFault();
            case "CANCELLED" -> Verdict.permanentFailure().notServiceFault();
            default -> Verdict.permanentFailure();
        };
    }

    private static @Nullable RetryHint hintIn(@Nullable Object trailers) {
        if (trailers == null) {
            return null;
        }
        if (trailer(trailers, "grpc-retry-pushback-ms", "ASCII_STRING_MARSHALLER") instanceof String pushback) {
            return GrpcPushback.parse(pushback);
        }
        return trailer(trailers, "grpc-status-details-bin", "BINARY_BYTE_MARSHALLER") instanceof byte[] details
                ? RetryInfo.hintIn(details)
                : null;
    }

    /** Calls {@code trailers.get(Metadata.Key.of(name, Metadata.<marshaller>))}. */
    private static @Nullable Object trailer(Object trailers, String name, String marshaller) {
        try {
            Class<?> metadata = trailers.getClass();
            Class<?> keyType = Class.forName(metadata.getName() + "$Key", true, metadata.getClassLoader());
            Field field = metadata.getField(marshaller);
            Object key = keyType.getMethod("of", String.class, field.getType()).invoke(null, name, field.get(null));
            return metadata.getMethod("get", keyType).invoke(trailers, key);
        } catch (ReflectiveOperationException unreadable) {
            return null;
        }
    }
}

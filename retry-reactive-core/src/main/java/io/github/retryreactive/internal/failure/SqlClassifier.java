package io.github.retryreactive.internal.failure;

import io.github.retryreactive.FailureClassifier;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the errors of R2DBC and JDBC. It goes by SQLSTATE and vendor code, because drivers and Spring disagree about
 * which classes are transient.
 */
final class SqlClassifier implements FailureClassifier {
    private static final Verdict OUTCOME_UNKNOWN = Verdict.transientFailure();
    private static final Verdict NEVER_BEGAN = OUTCOME_UNKNOWN.hadNoEffect();
    private static final Verdict CONFLICT = NEVER_BEGAN.notServiceFault();
    private static final int MYSQL_LOCK_WAIT = 1205;
    private static final int MYSQL_DEADLOCK = 1213;

    @Override
    public Optional<Verdict> classify(Throwable error) {
        Verdict verdict = ofDriverError(error);
        if (verdict == null
                && Reflected.is(error, "org.springframework.transaction.CannotCreateTransactionException")) {
            // BEGIN failed, as it does on a pooled connection that has died. No statement can have run.
            for (Throwable link : Causes.of(error)) {
                verdict = verdict == null ? ofDriverError(link) : verdict;
            }
            return Optional.ofNullable(verdict).map(Verdict::hadNoEffect);
        }
        return Optional.ofNullable(verdict);
    }

    private static @Nullable Verdict ofDriverError(Throwable error) {
        Code code = Code.of(error);
        if (code == null) {
            return null;
        }
        Verdict verdict = byCode(code, error);
        // A pool or a batch may wrap the driver's error in one of its own that has no code.
        for (Throwable link : Causes.of(error)) {
            Code inner = verdict == null ? Code.of(link) : null;
            verdict = inner == null ? verdict : byCode(inner, link);
        }
        if (gotNoConnectionFromPool(error)) {
            // HikariCP copies the state of its last failure to connect, which was not this call's.
            return verdict == null || verdict.isTransient() ? NEVER_BEGAN : verdict;
        }
        ErrorKind kind = ErrorKind.of(error);
        return verdict == null && (kind == ErrorKind.IO || kind == ErrorKind.TIMEOUT)
                ? ofLostConnection(error)
                : verdict;
    }

    private static @Nullable Verdict byCode(Code code, Throwable error) {
        return switch (code.state) {
            case "40001", "40P01", "55P03" -> CONFLICT;
            case "53300", "57P03" -> NEVER_BEGAN;
            case "08001" -> ErrorKind.of(error) == ErrorKind.LASTING ? Verdict.permanentFailure() : NEVER_BEGAN;
            case "08000", "08003", "08006", "08S01" -> ofLostConnection(error);
            case "08007", "40003", "57P01", "57P02" -> OUTCOME_UNKNOWN;
            case "40002", "57014" -> Verdict.permanentFailure();
            // Other databases use these two numbers for other errors, but give those a state.
            case "", "HY000" -> code.vendor == MYSQL_DEADLOCK || code.vendor == MYSQL_LOCK_WAIT ? CONFLICT : null;
            default -> code.isInClass("22", "23", "28", "42") ? Verdict.permanentFailure() : null;
        };
    }

    /** Drivers use the same states for a connection that broke and for one that they could not make. */
    private static Verdict ofLostConnection(Throwable error) {
        if (ErrorKind.of(error) == ErrorKind.LASTING) {
            return Verdict.permanentFailure();
        }
        boolean neverConnected = ErrorKind.failedToConnect(error)
                || Causes.messageOf(error).startsWith("Cannot connect to "); // r2dbc-postgresql
        return neverConnected ? NEVER_BEGAN : OUTCOME_UNKNOWN;
    }

    /** Neither r2dbc-pool nor HikariCP has a class or a state for this. */
    private static boolean gotNoConnectionFromPool(Throwable error) {
        String message = Causes.messageOf(error);
        return message.startsWith("Connection acquisition timed out")
                || message.equals("Connection validation failed")
                || message.startsWith("Validation timed out after")
                || message.contains(" - Connection is not available, request timed out");
    }

    /** A SQLSTATE, or "" if there is none, and the vendor's own number. */
    private static final class Code {
        final String state;
        final int vendor;

        private Code(Reflected error, String stateGetter) {
            state = Objects.toString(error.call(stateGetter).text(), "");
            vendor = error.call("getErrorCode").number();
        }

        /** Returns null if the error is neither R2DBC's nor JDBC's. */
        static @Nullable Code of(Throwable error) {
            Reflected r2dbc = Reflected.of(error, "io.r2dbc.spi.R2dbcException");
            if (r2dbc.exists()) {
                return new Code(r2dbc, "getSqlState");
            }
            // By name too, because an application need not have the module java.sql.
            Reflected jdbc = Reflected.of(error, "java.sql.SQLException");
            return jdbc.exists() ? new Code(jdbc, "getSQLState") : null;
        }

        boolean isInClass(String... classes) {
            for (String prefix : classes) {
                if (state.startsWith(prefix)) {
                    return true;
                }
            }
            return false;
        }
    }
}

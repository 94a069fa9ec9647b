package io.github.retryreactive.internal.failure;

import static io.github.retryreactive.internal.failure.Verdicts.BAD_REQUEST;
import static io.github.retryreactive.internal.failure.Verdicts.NEVER_BEGAN;
import static io.github.retryreactive.internal.failure.Verdicts.NO_EVIDENCE;
import static io.github.retryreactive.internal.failure.Verdicts.OUTCOME_UNKNOWN;
import static io.github.retryreactive.internal.failure.Verdicts.TRY_AGAIN;

import io.github.retryreactive.FailureClassifier.Verdict;
import java.util.Locale;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The table of SQL errors. Each row names its source: a database's own list of errors, with the error's name in that
 * list, or a driver's source file. Rows that need a vendor's number or a message come first, because their states are
 * vague or mean something else.
 */
final class SqlCodes {
    private static final ErrorTable<SqlError> TABLE = new ErrorTable<>();

    static {
        TABLE.add(mysql(1020, "HY000"), TRY_AGAIN); // MariaDB: ER_CHECKREAD
        TABLE.add(mysql(1205, "HY000"), TRY_AGAIN); // MariaDB: ER_LOCK_WAIT_TIMEOUT
        TABLE.add(mysql(1213, "40001"), TRY_AGAIN); // MariaDB: ER_LOCK_DEADLOCK
        TABLE.add(mysql(3572, "HY000"), TRY_AGAIN); // MySQL, in Spring's sql-error-codes.xml: NOWAIT
        TABLE.add(mysql(1040, "08004"), NEVER_BEGAN); // MariaDB: ER_CON_COUNT_ERROR
        TABLE.add(mysql(1203, "42000"), NEVER_BEGAN); // MariaDB: ER_TOO_MANY_USER_CONNECTIONS
        TABLE.add(mysql(1290, "HY000").and(says("--read")), NEVER_BEGAN); // MariaDB: ER_OPTION_PREVENTS_STATEMENT
        TABLE.add(mysql(1053, "08S01"), OUTCOME_UNKNOWN); // MariaDB: ER_SERVER_SHUTDOWN
        TABLE.add(mysql(1927, "70100"), OUTCOME_UNKNOWN); // MariaDB: ER_CONNECTION_KILLED
        TABLE.add(mysql(1792, "25006"), BAD_REQUEST); // MariaDB: ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION

        TABLE.add(number(54, "61000"), TRY_AGAIN); // Oracle, in Spring's sql-error-codes.xml: NOWAIT
        TABLE.add(number(60, "61000"), TRY_AGAIN); // Oracle, in Spring's sql-error-codes.xml: deadlock
        TABLE.add(number(8177, "72000"), TRY_AGAIN); // Oracle, in Spring's sql-error-codes.xml: cannot serialize
        TABLE.add(number(1222, "S0"), TRY_AGAIN); // SQL Server, in Spring's sql-error-codes.xml: lock timeout
        TABLE.add(number(50200, "HYT00"), TRY_AGAIN); // H2's ErrorCode: LOCK_TIMEOUT_1

        // PgBouncer gives all its errors the state of a protocol violation.
        TABLE.add(text("08P01", "no more connections allowed"), NEVER_BEGAN); // PgBouncer: client.c
        TABLE.add(text("08P01", "client connections exceeded"), NEVER_BEGAN); // PgBouncer: client.c
        TABLE.add(text("08P01", "query_wait_timeout"), NEVER_BEGAN); // PgBouncer: janitor.c
        TABLE.add(text("08P01", "client_login_timeout"), NEVER_BEGAN); // PgBouncer: janitor.c
        TABLE.add(text("08P01", "server login has been failing"), NEVER_BEGAN); // PgBouncer: objects.c
        TABLE.add(text("08P01", "cannot connect to server"), NEVER_BEGAN); // PgBouncer before 1.17: objects.c
        TABLE.add(text("08P01", "server conn crashed"), OUTCOME_UNKNOWN); // PgBouncer: server.c
        TABLE.add(text("08P01", "shutting down"), OUTCOME_UNKNOWN); // PgBouncer: janitor.c
        // Also what a client is told if the server dies while PgBouncer sets that client's parameters.
        TABLE.add(text("08P01", "invalid server parameter"), OUTCOME_UNKNOWN); // PgBouncer: server.c

        TABLE.add(text("08001", "No suitable driver"), NO_EVIDENCE); // JDK: DriverManager
        TABLE.add(text("08003", "Cannot connect to "), NEVER_BEGAN); // r2dbc-postgresql: PostgresqlConnectionFactory
        TABLE.add(text("08S01", "TCP/IP connection to the host"), NEVER_BEGAN); // mssql-jdbc: R_tcpipConnectionFailed
        // Even a statement that was not sent proves nothing: it may be the rollback that follows an unanswered commit.
        TABLE.add(noCode("connection is closed"), OUTCOME_UNKNOWN); // HikariCP: ProxyConnection, and the next three
        TABLE.add(noCode("connection unexpectedly closed"), OUTCOME_UNKNOWN); // r2dbc-mysql: ClientExceptions
        TABLE.add(noCode("connection closed"), OUTCOME_UNKNOWN); // r2dbc-mssql: ReactorNettyClient
        TABLE.add(noCode("connection is already closed"), OUTCOME_UNKNOWN); // r2dbc-mariadb: SimpleClient

        TABLE.add(state("40001"), TRY_AGAIN); // PostgreSQL: serialization_failure
        TABLE.add(state("40P01"), TRY_AGAIN); // PostgreSQL: deadlock_detected
        TABLE.add(state("55P03"), TRY_AGAIN); // PostgreSQL: lock_not_available
        TABLE.add(state("57P05"), TRY_AGAIN); // PostgreSQL: idle_session_timeout
        TABLE.add(state("08001"), NEVER_BEGAN); // PostgreSQL: sqlclient_unable_to_establish_sqlconnection
        TABLE.add(state("25006"), NEVER_BEGAN); // PostgreSQL: read_only_sql_transaction, as after a failover
        TABLE.add(state("53300"), NEVER_BEGAN); // PostgreSQL: too_many_connections
        TABLE.add(state("57P03"), NEVER_BEGAN); // PostgreSQL: cannot_connect_now
        TABLE.add(state("08000"), OUTCOME_UNKNOWN); // PostgreSQL: connection_exception
        TABLE.add(state("08003"), OUTCOME_UNKNOWN); // PostgreSQL: connection_does_not_exist
        TABLE.add(state("08006"), OUTCOME_UNKNOWN); // PostgreSQL: connection_failure
        TABLE.add(state("08007"), OUTCOME_UNKNOWN); // PostgreSQL: transaction_resolution_unknown
        TABLE.add(state("08S01"), OUTCOME_UNKNOWN); // MariaDB: ER_NET_READ_ERROR and others
        TABLE.add(state("40003"), OUTCOME_UNKNOWN); // PostgreSQL: statement_completion_unknown
        TABLE.add(state("57P01"), OUTCOME_UNKNOWN); // PostgreSQL: admin_shutdown
        TABLE.add(state("57P02"), OUTCOME_UNKNOWN); // PostgreSQL: crash_shutdown
        TABLE.add(state("40002"), BAD_REQUEST); // PostgreSQL: transaction_integrity_constraint_violation
        TABLE.add(state("57014"), BAD_REQUEST); // PostgreSQL: query_canceled
        TABLE.add(state("22"), BAD_REQUEST); // PostgreSQL: Data Exception
        TABLE.add(state("23"), BAD_REQUEST); // PostgreSQL: Integrity Constraint Violation
        TABLE.add(state("28"), BAD_REQUEST); // PostgreSQL: Invalid Authorization Specification
        TABLE.add(state("42"), BAD_REQUEST); // PostgreSQL: Syntax Error or Access Rule Violation
        TABLE.add(state("P0"), BAD_REQUEST); // PostgreSQL: PL/pgSQL Error
    }

    private SqlCodes() {}

    static @Nullable Verdict verdictOn(SqlError error) {
        return TABLE.find(error);
    }

    /** Matches a whole state, or a class of states by its first two characters. */
    private static Predicate<SqlError> state(String start) {
        return error -> error.state.startsWith(start);
    }

    /** Each vendor has its own numbers, so the state must match too. */
    private static Predicate<SqlError> number(int number, String state) {
        return state(state).and(error -> error.number == number);
    }

    /** The server sends no state before the handshake, and r2dbc-mysql drops most states. */
    private static Predicate<SqlError> mysql(int number, String state) {
        return error -> error.number == number
                && (error.state.equals(state) || error.state.equals("HY000") || error.state.isEmpty());
    }

    private static Predicate<SqlError> says(String words) {
        return error -> error.message.contains(words);
    }

    private static Predicate<SqlError> text(String state, String words) {
        return state(state).and(says(words));
    }

    private static Predicate<SqlError> noCode(String lowerCaseWords) {
        return error -> error.state.isEmpty()
                && error.number == 0
                && error.message.toLowerCase(Locale.ROOT).contains(lowerCaseWords);
    }
}

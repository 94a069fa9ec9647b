package io.github.retryreactive.internal.failure;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.net.ConnectException;
import java.security.cert.CertificateException;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlClassifierTest {
    private static final String NEVER_BEGAN = "transient, no effect, service's fault";
    private static final String NO_EVIDENCE = "permanent, not the service's fault";
    private static final String UNKNOWN = "transient, service's fault";

    private static String verdictOn(Throwable error) {
        return String.valueOf(Classifiers.builtIn(Causes.of(error), ErrorKind.of(error), false));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            40001 40P01 55P03 57P05                     | transient, no effect, not the service's fault
            53300 57P03 08001 25006                     | transient, no effect, service's fault
            08006 08007 08S01 57P01 57P02 40003         | transient, service's fault
            40002 57014 22012 23505 28P01 42601 P0001   | permanent
            XX000 HY000 08P01 08004 53100               | permanent, not the service's fault
            """)
    void theStateDecidesAndNotTheClass(String states, String verdict) {
        assertThat(states.split(" "))
                .allSatisfy(state -> assertThat(verdictOn(new SQLTransactionRollbackException("", state)))
                        .isEqualTo(verdict));
    }

    @ParameterizedTest
    @CsvSource({
        "HY000,1205,true",
        "HY000,1213,true",
        ",1213,true",
        "72000,1205,false",
        "HY000,1206,false",
        "HY000,1020,true",
        "HY000,3572,true",
        "61000,60,true",
        "61000,54,true",
        "72000,8177,true",
        "HY000,60,false",
        "61000,61,false",
        "S00051,1222,true",
        "HYT00,50200,true"
    })
    void aVendorsNumberIsAConflictOnlyWithThatVendorsState(String state, int vendorCode, boolean conflict) {
        assertThat(verdictOn(new SQLException("", state, vendorCode)))
                .isEqualTo(conflict ? "transient, no effect, not the service's fault" : NO_EVIDENCE);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            08004 | 1040 | Too many connections                                       | transient, no effect, service's fault
                  | 1040 | Too many connections                                       | transient, no effect, service's fault
            42000 | 1203 | User app already has more than 'max_user_connections'      | transient, no effect, service's fault
            HY000 | 1290 | The server is running with the --read-only option          | transient, no effect, service's fault
            HY000 | 1290 | The server is running with the --secure-file-priv option   | permanent, not the service's fault
            25006 | 1792 | Cannot execute statement in a READ ONLY transaction        | permanent
            70100 | 1927 | Connection was killed                                      | transient, service's fault
            08P01 | 0    | FATAL: no more connections allowed (max_client_conn)       | transient, no effect, service's fault
            08P01 | 0    | FATAL: query_wait_timeout                                  | transient, no effect, service's fault
            08P01 | 0    | FATAL: server conn crashed?                                | transient, service's fault
            08P01 | 0    | FATAL: invalid server parameter                            | transient, service's fault
            08P01 | 0    | bind message supplies 1 parameters, but 2 are required     | permanent, not the service's fault
            08001 | 0    | No suitable driver found for jdbc:nope                     | permanent, not the service's fault
            08003 | 0    | Cannot connect to db:5432                                  | transient, no effect, service's fault
            08S01 | 0    | The TCP/IP connection to the host db, port 1433 has failed | transient, no effect, service's fault
                  | 0    | Connection unexpectedly closed                             | transient, service's fault
                  | 0    | Cannot exchange messages because the connection is closed  | transient, service's fault
                  | 1644 | Your connection is closed, said a trigger                  | permanent, not the service's fault
            22001 | 0    | The value 'connection closed' is too long                  | permanent
            """)
    void someErrorsNeedTheirNumberOrTheirWords(String state, int number, String message, String verdict) {
        assertThat(verdictOn(new SQLException(message, state, number))).isEqualTo(verdict);
    }

    @Test
    void r2dbcMysqlsDisposedQueueIsALostConnection() {
        assertThat(verdictOn(new IllegalStateException("Request queue was disposed")))
                .isEqualTo(UNKNOWN);
        assertThat(verdictOn(new IllegalStateException("Request queue is empty")))
                .isEqualTo("null");
    }

    @Test
    void aBatchHadNoEffectOnlyIfNoneOfItsStatementsSucceeded() {
        int failed = Statement.EXECUTE_FAILED;

        assertThat(verdictOn(new BatchUpdateException("", "40001", new int[] {failed, failed})))
                .isEqualTo("transient, no effect, not the service's fault");
        assertThat(verdictOn(new BatchUpdateException("", "40001", new int[] {1, failed})))
                .isEqualTo("transient, not the service's fault");
        assertThat(verdictOn(new BatchUpdateException("", "25006", new int[] {Statement.SUCCESS_NO_INFO})))
                .isEqualTo(UNKNOWN);
        assertThat(verdictOn(new BatchUpdateException("", "23505", new int[] {1})))
                .isEqualTo("permanent");
    }

    @Test
    void anErrorWithNoKnownStateGoesByItsCause() {
        assertThat(verdictOn(new SQLException(new SQLException("", "23505")))).isEqualTo("permanent");
        assertThat(verdictOn(new SQLException(new EOFException()))).isEqualTo(UNKNOWN);
        assertThat(verdictOn(new SQLTimeoutException())).isEqualTo(UNKNOWN);
        assertThat(verdictOn(new SQLException(new ConnectException()))).isEqualTo(NEVER_BEGAN);
    }

    @Test
    void aRefusedConnectionHadNoEffectUnlessTheDriverSaysThatACommitIsInDoubt() {
        assertThat(verdictOn(new SQLException("", "08S01", new ConnectException())))
                .isEqualTo(NEVER_BEGAN);
        assertThat(verdictOn(new SQLException("", "08007", new ConnectException())))
                .isEqualTo(UNKNOWN);
    }

    @Test
    void aPoolsTimeoutHadNoEffectWhateverItsLastAttemptToConnectMet() {
        String message = "main - Connection is not available, request timed out after 250ms";

        assertThat(verdictOn(new SQLTransientConnectionException(message, "57P01")))
                .isEqualTo(NEVER_BEGAN);
        assertThat(verdictOn(new SQLTransientConnectionException(message, "28P01")))
                .isEqualTo("permanent");
    }

    @ParameterizedTest
    @CsvSource({"08001", "08006"})
    void aBadCertificateIsPermanent(String state) {
        assertThat(verdictOn(new SQLException("", state, new CertificateException())))
                .isEqualTo("permanent");
    }
}

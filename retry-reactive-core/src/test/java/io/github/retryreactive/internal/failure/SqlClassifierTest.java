package io.github.retryreactive.internal.failure;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.EOFException;
import java.net.ConnectException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import java.sql.SQLTransientConnectionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SqlClassifierTest {
    private static final String NEVER_BEGAN = "transient, no effect, service's fault";
    private static final String UNKNOWN = "transient, service's fault";

    private static String verdictOn(Throwable error) {
        return new SqlClassifier().classify(error).map(Object::toString).orElse("none");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            40001 40P01 55P03                           | transient, no effect, not the service's fault
            53300 57P03 08001                           | transient, no effect, service's fault
            08006 08007 08S01 57P01 57P02 40003         | transient, service's fault
            40002 57014 22012 23505 28P01 42601         | permanent
            XX000 HY000                                 | none
            """)
    void theStateDecidesAndNotTheClass(String states, String verdict) {
        assertThat(states.split(" "))
                .allSatisfy(state -> assertThat(verdictOn(new SQLTransactionRollbackException("", state)))
                        .isEqualTo(verdict));
    }

    @ParameterizedTest
    @CsvSource({"HY000,1205,true", "HY000,1213,true", ",1213,true", "72000,1205,false", "HY000,1206,false"})
    void twoOfMySqlsNumbersAreConflicts(String state, int vendorCode, boolean conflict) {
        assertThat(verdictOn(new SQLException("", state, vendorCode)))
                .isEqualTo(conflict ? "transient, no effect, not the service's fault" : "none");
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

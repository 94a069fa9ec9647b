package io.github.retryreactive.rxjava.retrofit;

import okhttp3.OkHttpClient;
import okhttp3.tls.HandshakeCertificates;
import okhttp3.tls.HeldCertificate;

/** Servers with self-signed certificates. */
final class Tls {
    private Tls() {}

    /** Starts a server whose certificate names a host, and which the client, if one is given, trusts. */
    static Server server(String host, OkHttpClient.Builder trustingClient) {
        HeldCertificate own =
                new HeldCertificate.Builder().addSubjectAlternativeName(host).build();
        HandshakeCertificates certificates = new HandshakeCertificates.Builder()
                .heldCertificate(own)
                .addTrustedCertificate(own.certificate())
                .build();
        if (trustingClient != null) {
            trustingClient.sslSocketFactory(certificates.sslSocketFactory(), certificates.trustManager());
        }
        return new Server(certificates.sslContext().getServerSocketFactory());
    }

    static String urlOf(Server server) {
        return server.url().replace("http:", "https:");
    }
}

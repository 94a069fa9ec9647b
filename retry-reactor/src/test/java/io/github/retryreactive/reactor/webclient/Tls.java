package io.github.retryreactive.reactor.webclient;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A self-signed certificate for 127.0.0.1, made once per run. */
final class Tls {
    private static final String PASSWORD = "unimportant";

    static final KeyManagerFactory KEYS;
    static final TrustManagerFactory TRUST;
    static final SSLContext CONTEXT;

    static {
        try {
            KeyStore store = generate();
            KEYS = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            KEYS.init(store, PASSWORD.toCharArray());
            TRUST = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            TRUST.init(store);
            CONTEXT = SSLContext.getInstance("TLS");
            CONTEXT.init(KEYS.getKeyManagers(), TRUST.getTrustManagers(), null);
        } catch (IOException | GeneralSecurityException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    private Tls() {}

    private static KeyStore generate() throws IOException, GeneralSecurityException, InterruptedException {
        Path directory = Files.createTempDirectory("tls");
        Path file = directory.resolve("server.p12");
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1"));
        command.addAll(List.of("-storepass", PASSWORD, "-keystore", file.toString()));
        Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
        assertThat(keytool.waitFor()).as(output).isZero();
        KeyStore store = KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
        Files.delete(file);
        Files.delete(directory);
        return store;
    }
}

package io.github.retryreactive.services;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A server from the PATH, on a free loopback port and with a folder of its own. */
final class Server implements AutoCloseable {
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

    final int port = freePort();
    private final Path folder = Files.createTempDirectory("retry-services");
    private final Path log = folder.resolve("log");
    private final Thread cleanUp = new Thread(this::remove);
    private final String readyLine;
    private List<String> command;
    private Process process;

    private Server(String readyLine) throws IOException {
        this.readyLine = readyLine;
        Runtime.getRuntime().addShutdownHook(cleanUp);
    }

    static Server postgres() throws IOException, InterruptedException {
        Server server = new Server("ready to accept connections");
        server.prepare(server.unprivileged("initdb", "-D data -U postgres -A trust --no-sync --no-locale -E UTF8"));
        // Killing the process loses nothing that it has written, so fsync would only cost time.
        return server.start(
                server.unprivileged(
                        "postgres",
                        "-D data -h 127.0.0.1 -p " + server.port
                                + " -c unix_socket_directories= -c fsync=off -c deadlock_timeout=1s -c shared_memory_type=mmap"));
    }

    /** Pools the connections to a PostgreSQL server, for one transaction at a time. */
    static Server pgBouncer(Server postgres, String... settings) throws IOException, InterruptedException {
        Server server = new Server("process up");
        Files.writeString(server.folder.resolve("pgbouncer.ini"), """
                [databases]
                postgres = host=127.0.0.1 port=%d user=postgres
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = any
                pool_mode = transaction
                server_login_retry = 1
                ignore_startup_parameters = extra_float_digits
                %s
                """.formatted(
                        postgres.port, server.port, String.join("\n", settings)));
        return server.start(server.unprivileged("pgbouncer", "pgbouncer.ini"));
    }

    /** Its user "app" is not an administrator, so limits and read_only apply to it. */
    static Server mariaDb() throws IOException, InterruptedException {
        Server server = new Server("ready for connections");
        String data = "--no-defaults --datadir=" + server.folder.resolve("data") + " --innodb-log-file-size=8M";
        Path users = Files.writeString(server.folder.resolve("users.sql"), """
                create database if not exists bank;
                create user if not exists app@'127.0.0.1';
                grant all on bank.* to app@'127.0.0.1';
                """);
        server.prepare(server.unprivileged(
                "mariadb-install-db", data + " --skip-test-db --auth-root-authentication-method=normal"));
        return server.start(server.unprivileged(
                "mariadbd",
                data + " --bind-address=127.0.0.1 --port=" + server.port + " --socket=socket --skip-name-resolve"
                        + " --innodb-flush-log-at-trx-commit=2 --init-file=" + users));
    }

    /** A replica set of one node, which a client must still initiate. */
    static Server mongo() throws IOException, InterruptedException {
        Server server = new Server("Waiting for connections");
        return server.start(commandLine(
                "mongod",
                "--dbpath . --bind_ip 127.0.0.1 --port " + server.port + " --nounixsocket --replSet test"
                        + " --wiredTigerCacheSizeGB 0.25 --setParameter enableTestCommands=1"));
    }

    static Server redis() throws IOException, InterruptedException {
        Server server = new Server("Ready to accept connections");
        return server.start(commandLine(
                "redis-server", "--bind 127.0.0.1 --port " + server.port + " --appendonly yes --appendfsync no"));
    }

    /** A proxy in front of a loopback port. The limits are directives for nginx's {@code http} block. */
    static Server nginx(int upstreamPort, String limits) throws IOException, InterruptedException {
        Server server = new Server("start worker process ");
        Files.writeString(server.folder.resolve("nginx.conf"), """
                daemon off;
                pid nginx.pid;
                error_log stderr notice;
                events { worker_connections 1024; }
                http {
                    access_log access.log;
                    # The default paths belong to root.
                    client_body_temp_path temp;
                    proxy_temp_path temp;
                    fastcgi_temp_path temp;
                    scgi_temp_path temp;
                    uwsgi_temp_path temp;
                    %s
                    upstream service { server 127.0.0.1:%d; keepalive 64; }
                    server {
                        listen 127.0.0.1:%d;
                        location / {
                            proxy_pass http://service;
                            proxy_http_version 1.1;
                            proxy_set_header Connection "";
                        }
                    }
                }
                """.formatted(limits, upstreamPort, server.port));
        return server.start(server.unprivileged("nginx", "-e stderr -p " + server.folder + " -c nginx.conf"));
    }

    /** Returns how many requests nginx has answered, whether it passed them on or refused them. */
    int loggedRequests() throws IOException {
        return Files.readAllLines(folder.resolve("access.log")).size();
    }

    private void prepare(List<String> line) throws IOException, InterruptedException {
        if (run(line).waitFor() != 0) {
            throw new IllegalStateException(line + " failed: " + Files.readString(log));
        }
    }

    private Server start(List<String> line) throws IOException, InterruptedException {
        command = line;
        start();
        return this;
    }

    /** Starts the server on the data that it had, and waits until it is ready. */
    void start() throws IOException, InterruptedException {
        long deadline = System.nanoTime() + Outcome.PATIENCE.toNanos();
        process = run(command);
        while (!Files.readString(log).contains(readyLine)) {
            if (!process.isAlive() && Files.readString(log).contains("still in use")) {
                process = run(command); // A killed worker has not let go of PostgreSQL's shared memory yet.
            }
            if (!process.isAlive() || System.nanoTime() - deadline > 0) {
                throw new IllegalStateException(command + " did not start: " + Files.readString(log));
            }
            Thread.sleep(20);
        }
    }

    /** Stops PostgreSQL as a planned restart does: it rolls back open transactions and ends every session. */
    void stopPostgres() throws IOException, InterruptedException {
        prepare(unprivileged("pg_ctl", "stop -D data -m fast"));
        process.waitFor();
    }

    /** Kills the server and its workers without warning, as a crash would. */
    void kill() {
        List<ProcessHandle> workers = process.descendants().toList();
        process.destroyForcibly();
        workers.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }

    private Process run(List<String> line) throws IOException {
        return new ProcessBuilder(line)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** The SQL servers refuse to run as root. */
    private List<String> unprivileged(String program, String arguments) throws IOException {
        List<String> line = new ArrayList<>();
        if (IS_ROOT) {
            Files.setOwner(
                    folder,
                    folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
            line.addAll(commandLine("setpriv", "--reuid=nobody --regid=65534 --clear-groups"));
        }
        line.addAll(commandLine(program, arguments));
        return line;
    }

    private static List<String> commandLine(String program, String arguments) {
        Path file = Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(program + " is not on the PATH. See .ci/services."));
        return Stream.concat(Stream.of(file.toString()), Stream.of(arguments.split(" ", -1)))
                .toList();
    }

    /** Returns a port on loopback that nothing listens on. */
    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private void remove() {
        if (process != null) {
            kill();
        }
        try {
            FileSystemUtils.deleteRecursively(folder);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Closes those that were started. */
    static void closeAll(Server... servers) {
        Stream.of(servers).filter(Objects::nonNull).forEach(Server::close);
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(cleanUp);
        remove();
    }
}

module example.reactor {
    requires io.github.retryreactive;
    requires io.github.retryreactive.reactor;
    requires org.reactivestreams;
    requires reactor.core;
}

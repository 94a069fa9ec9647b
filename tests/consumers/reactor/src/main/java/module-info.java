module example.reactor {
    requires io.github.retryreactive.reactor;
}

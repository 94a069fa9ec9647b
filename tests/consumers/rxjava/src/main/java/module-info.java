module example.rxjava {
    requires io.github.retryreactive.rxjava;
}

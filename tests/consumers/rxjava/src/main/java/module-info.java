module example.rxjava {
    requires io.github.retryreactive;
    requires io.github.retryreactive.rxjava;
    requires io.reactivex.rxjava3;
    requires org.reactivestreams;
}

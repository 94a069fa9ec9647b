/** Retry operators for RxJava 3, and a call adapter for Retrofit if the application has it. */
// Reactive Streams, Retrofit and OkHttp before version 5 have no descriptors.
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module io.github.retryreactive.rxjava {
    // Okio is left out on purpose. OkHttp 4 brings two jars with that module name, and Maven would keep the empty one.
    // This module reads Okio all the same: as one of the automatic modules, or on the class path through ClassPath.
    requires transitive io.github.retryreactive;
    requires transitive io.reactivex.rxjava3;
    requires transitive org.reactivestreams;
    requires static okhttp3;
    requires static org.jspecify;
    requires static retrofit2;
    requires static retrofit2.adapter.rxjava3;

    exports io.github.retryreactive.rxjava;
    exports io.github.retryreactive.rxjava.retrofit;
}

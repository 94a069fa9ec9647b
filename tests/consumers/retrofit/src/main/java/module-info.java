module example.retrofit {
    requires io.github.retryreactive.rxjava;
    requires io.reactivex.rxjava3;
    requires jdk.httpserver;
    requires okhttp3;
    requires retrofit2;
    requires retrofit2.adapter.rxjava3;

    opens example.retrofit to
            retrofit2;
}

# An error's stack frames tell a converter's failure from the connection's.
-keepnames class retrofit2.OkHttpCall {
    *** parseResponse(...);
}
-keepnames class retrofit2.OkHttpCall$*
-keepnames class okhttp3.internal.**

# Retrofit and OkHttp are optional.
-dontwarn io.github.retryreactive.rxjava.**

# RxJava's operators read WebClient's errors by reflection.
-keepclassmembers class org.springframework.web.reactive.function.client.WebClient*Exception, org.springframework.http.Http* {
    public <methods>;
}
-dontnote org.springframework.**

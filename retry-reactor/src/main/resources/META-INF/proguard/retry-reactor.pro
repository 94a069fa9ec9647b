# Spring and Reactor Netty are optional.
-dontwarn io.github.retryreactive.reactor.**

# Reactor's operators read Retrofit's errors by reflection.
-keepclassmembers class retrofit2.HttpException, retrofit2.Response, okhttp3.Response, okhttp3.Request, okhttp3.RequestBody {
    public <methods>;
}
-dontnote retrofit2.**, okhttp3.**

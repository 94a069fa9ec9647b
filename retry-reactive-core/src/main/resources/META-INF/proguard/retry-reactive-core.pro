# Other libraries' errors are recognised by their class names.
-keepnames class * extends java.lang.Throwable

# The classifiers read these by reflection.
-keepclassmembers class io.r2dbc.spi.R2dbcException {
    public *** getSqlState();
    public *** getErrorCode();
}
-keepclassmembers class io.grpc.Status*Exception {
    public *** getStatus();
    public *** getTrailers();
}
-keepclassmembers class io.grpc.Status {
    public *** getCode();
}
-keepnames class io.grpc.Status, io.grpc.Status$Code, io.grpc.Metadata, io.grpc.Metadata$Key
-keepclassmembers class io.grpc.Metadata {
    public static *** ASCII_STRING_MARSHALLER;
    public static *** BINARY_BYTE_MARSHALLER;
    public *** get(...);
}
-keepclassmembers class io.grpc.Metadata$Key {
    public static *** of(...);
}
-keepclassmembers class io.reactivex.rxjava3.exceptions.CompositeException {
    public *** getExceptions();
}

# Apache's client reports a cut body as an interruption, and only the stack frame tells.
-keepnames class org.apache.hc.client5.http.impl.async.*

# An application need not have any of these.
-dontnote io.r2dbc.**, io.grpc.**, io.reactivex.**
-dontwarn org.jspecify.annotations.**

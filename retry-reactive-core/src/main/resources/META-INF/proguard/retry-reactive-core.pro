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

# An application need not have any of these.
-dontnote io.r2dbc.**, io.grpc.**
-dontwarn org.jspecify.annotations.**

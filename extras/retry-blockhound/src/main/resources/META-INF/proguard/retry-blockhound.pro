# BlockHound is optional.
-dontwarn io.github.retryreactive.blockhound.**

# Spring and Reactor Netty are optional.
-dontwarn io.github.retryreactive.reactor.**

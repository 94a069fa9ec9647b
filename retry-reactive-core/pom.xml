<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.retryreactive</groupId>
    <artifactId>retry-reactive-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>retry-reactive-core</artifactId>
  <name>retry-reactive-core</name>
  <description>Retry policies, backoffs, budgets and gates, with no dependencies.</description>

  <properties>
    <animal.sniffer.skip>false</animal.sniffer.skip>
    <!-- Lincheck attaches an agent, which also turns class sharing off with a warning. -->
    <test.jvm.args>-XX:+EnableDynamicAgentLoading -Xshare:off</test.jvm.args>
  </properties>

  <dependencies>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>

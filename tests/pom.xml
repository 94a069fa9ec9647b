<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.retryreactive</groupId>
    <artifactId>retry-reactive-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>retry-tests</artifactId>
  <packaging>pom</packaging>
  <name>retry-tests</name>
  <description>Test suites that span the modules. Not published.</description>

  <modules>
    <module>conformance</module>
    <module>consumers</module>
    <module>docs</module>
    <module>services</module>
  </modules>

  <properties>
    <lettuce.version>7.9.0.RELEASE</lettuce.version>
    <mongodb.version>5.15.0</mongodb.version>
    <maven.source.skip>true</maven.source.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <japicmp.skip>true</japicmp.skip>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <!-- Resilience4j and TestNG bring version 1, which does not find slf4j-nop. -->
        <groupId>org.slf4j</groupId>
        <artifactId>slf4j-api</artifactId>
        <version>2.0.20</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <profiles>
    <profile>
      <!-- Kotlin's compiler and ProGuard are too slow for every build. .ci/run turns this on. -->
      <id>toolchains</id>
      <modules>
        <module>toolchains</module>
      </modules>
    </profile>
    <profile>
      <!-- These clients are too large for every build. .ci/run turns this on. -->
      <id>sdks</id>
      <modules>
        <module>sdks</module>
      </modules>
    </profile>
  </profiles>
</project>

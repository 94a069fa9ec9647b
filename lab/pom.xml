<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.retryreactive</groupId>
    <artifactId>retry-reactive-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>retry-lab</artifactId>
  <packaging>pom</packaging>
  <name>retry-lab</name>
  <description>The demo, examples, simulator and benchmarks. Not published.</description>

  <modules>
    <module>benchmarks</module>
    <module>examples/boot</module>
    <module>examples/weather</module>
    <module>simulator</module>
  </modules>

  <properties>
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
</project>

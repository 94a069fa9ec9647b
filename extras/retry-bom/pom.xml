<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent: importing this must not set anyone's Reactor or Spring version. -->
  <groupId>io.github.retryreactive</groupId>
  <artifactId>retry-bom</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>

  <name>retry-bom</name>
  <description>The versions of retry-reactive's modules that belong together.</description>
  <inceptionYear>2026</inceptionYear>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
      <distribution>repo</distribution>
    </license>
  </licenses>

  <developers>
    <developer>
      <name>The retry-reactive maintainers</name>
    </developer>
  </developers>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.github.retryreactive</groupId>
        <artifactId>retry-reactive-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.retryreactive</groupId>
        <artifactId>retry-reactor</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.retryreactive</groupId>
        <artifactId>retry-rxjava</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.retryreactive</groupId>
        <artifactId>retry-blockhound</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.retryreactive</groupId>
        <artifactId>retry-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.github.retryreactive</groupId>
        <artifactId>retry-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <!-- Only so that "mvn spotless:apply" finds the plugin in every module. -->
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>

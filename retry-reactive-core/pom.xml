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
    <module.name>io.github.retryreactive</module.name>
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
      <version>3.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <!-- mvn -pl retry-reactive-core -Pmutation -Dquick test; narrow it with -DtargetClasses=... -->
      <id>mutation</id>
      <build>
        <plugins>
          <plugin>
            <!-- PIT runs the tests itself, and stops if one fails unmutated. -->
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <skip>true</skip>
            </configuration>
          </plugin>
          <plugin>
            <groupId>org.pitest</groupId>
            <artifactId>pitest-maven</artifactId>
            <version>1.30.2</version>
            <configuration>
              <mutationThreshold>90</mutationThreshold>
              <targetTests>io.github.retryreactive.*</targetTests>
              <excludedGroups>long,lincheck</excludedGroups>
              <parseSurefireConfig>false</parseSurefireConfig>
              <parseSurefireArgLine>false</parseSurefireArgLine>
              <jvmArgs>${test.jit},-XX:+UseSerialGC,-Xmx512m</jvmArgs>
              <!-- A timeout counts as a kill, so a busy machine must not cause one. -->
              <timeoutConstant>8000</timeoutConstant>
              <outputFormats>HTML,CSV</outputFormats>
            </configuration>
            <dependencies>
              <dependency>
                <groupId>org.pitest</groupId>
                <artifactId>pitest-junit5-plugin</artifactId>
                <version>1.2.3</version>
              </dependency>
            </dependencies>
            <executions>
              <execution>
                <phase>test</phase>
                <goals>
                  <goal>mutationCoverage</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>

<configuration>
  <!-- Logback is here only for its MDC. -->
  <root level="OFF"/>
</configuration>

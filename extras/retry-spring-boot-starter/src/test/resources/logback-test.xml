<configuration>
  <!-- Most tests stop start-up on purpose. -->
  <root level="OFF"/>
</configuration>

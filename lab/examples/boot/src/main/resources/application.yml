retryreactive:
  policies:
    forecast:
      preset: interactive
      attempt-timeout: 10s
      max-elapsed: 30s
      gate:
        type: circuit-breaker
      log-events: true

server:
  address: 127.0.0.1
management:
  endpoints:
    web:
      exposure:
        include: prometheus

retryreactive:
  policies:
    forecast:
      preset: interactive
      http-services: [weather]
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
        include: health, prometheus, retries
  endpoint:
    health:
      show-details: always
  health:
    retries:
      enabled: true

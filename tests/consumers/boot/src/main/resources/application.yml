server:
  address: 127.0.0.1
  port: 0
spring.main.banner-mode: off
logging.level.root: warn

retryreactive:
  policies:
    order-service:
      preset: interactive
      max-elapsed: 60s

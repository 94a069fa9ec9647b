package io.github.retryreactive.examples.boot;

import org.springframework.web.service.annotation.GetExchange;
import reactor.core.publisher.Mono;

/** The client of the weather API. It has no retry code, since {@code application.yml} gives its group a policy. */
interface Weather {
    @GetExchange("/today")
    Mono<String> today();
}

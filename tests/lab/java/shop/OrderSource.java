package com.example.shop;

import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;

/** Generates orders at a steady rate, for each customer in turn. */
class OrderSource extends DataGeneratorSource<Order> {
    OrderSource(Settings settings) { this(settings.number("rate"), settings.number("customers"), settings.number("bytes")); }

    private OrderSource(int rate, int customers, int bytes) {
        super(id -> Order.of(id, id % customers, System.currentTimeMillis(), Order.randomBytes(bytes)),
                1_000_000_001L, RateLimiterStrategy.perSecond(rate), Orders.TYPE);
    }
}

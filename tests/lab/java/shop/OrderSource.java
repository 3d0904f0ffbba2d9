package com.example.shop;

import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;

/** Generates orders at a steady rate, for each customer in turn. The first customer may place {@code hot_percent} of them. */
class OrderSource extends DataGeneratorSource<Order> {
    OrderSource(Settings settings) {
        this(settings.number("rate"), settings.number("customers"), settings.number("bytes"),
                settings.has("hot_percent") ? settings.number("hot_percent") : 0);
    }

    private OrderSource(int rate, int customers, int bytes, int hotPercent) {
        super(id -> Order.of(id, ThreadLocalRandom.current().nextInt(100) < hotPercent ? 0 : id % customers,
                        System.currentTimeMillis(), Order.randomBytes(bytes)),
                1_000_000_001L, RateLimiterStrategy.perSecond(rate), Orders.TYPE);
    }
}

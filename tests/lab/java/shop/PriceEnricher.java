package com.example.shop;

import java.io.IOException;
import org.apache.flink.api.common.functions.MapFunction;

/** Asks a service for each order's price, and waits for the answer. */
class PriceEnricher implements MapFunction<Order, Order> {
    private final ServiceClient catalog;
    private final int latencyMs;

    PriceEnricher(Settings settings) {
        catalog = new ServiceClient(settings);
        latencyMs = settings.number("latency_ms");
    }

    @Override
    public Order map(Order order) throws IOException {
        order.cents = catalog.get("prices/" + order.id, latencyMs);
        return order;
    }
}

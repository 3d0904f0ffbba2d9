package com.example.shop;

import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;

/** Reserves over a session that takes one request at a time: one for the TaskManager, or one for each subtask. */
class StockReserver extends RichMapFunction<Order, Order> {
    private static final WarehouseSession SHARED = new WarehouseSession();
    private final Settings settings;
    private transient WarehouseSession session;

    static class WarehouseSession {
        private final ReentrantLock inUse = new ReentrantLock(true);

        void reserve(Order order, Settings settings) throws IOException {
            inUse.lock();
            try {
                new ServiceClient(settings).get("stock/" + order.id, settings.number("latency_ms"));
            } finally {
                inUse.unlock();
            }
        }
    }

    StockReserver(Settings settings) { this.settings = settings; }

    @Override
    public void open(OpenContext context) { session = settings.isOn("own_session") ? new WarehouseSession() : SHARED; }

    @Override
    public Order map(Order order) throws IOException {
        session.reserve(order, settings);
        return order;
    }
}

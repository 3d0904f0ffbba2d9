package com.example.shop;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Gives each order its customer's spend: from the whole history, or from a running total. */
class SpendTracker extends RichMapFunction<Order, Order> {
    private final int historySize;
    private final boolean keepsTotal;
    private transient MapState<Long, Long> history;
    private transient ValueState<Long> total;

    SpendTracker(Settings settings) {
        historySize = settings.number("history");
        keepsTotal = settings.isOn("running_total");
    }

    @Override
    public void open(OpenContext context) {
        history = getRuntimeContext().getMapState(new MapStateDescriptor<>("history", Types.LONG, Types.LONG));
        total = getRuntimeContext().getState(new ValueStateDescriptor<>("total", Types.LONG));
    }

    @Override
    public Order map(Order order) throws Exception {
        if (total.value() == null) importHistory();
        long slot = order.id % historySize;
        long change = order.cents - history.get(slot);
        history.put(slot, order.cents);
        order.cents = keepsTotal ? total.value() + change : lifetimeSpend();
        total.update(order.cents);
        return order;
    }

    private void importHistory() throws Exception {
        for (long slot = 0; slot < historySize; slot++) history.put(slot, 1L);
        total.update((long) historySize);
    }

    private long lifetimeSpend() throws Exception {
        long sum = 0;
        for (long cents : history.values()) sum += cents;
        return sum;
    }
}

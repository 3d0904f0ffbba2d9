package com.example.shop;

import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Sums a customer's orders, which the window keeps until it ends. */
class SalesTotals implements WindowFunction<Order, Order, Long, TimeWindow> {
    @Override
    public void apply(Long customer, TimeWindow window, Iterable<Order> orders, Collector<Order> out) {
        Order total = Order.of(0, customer, window.getEnd(), new byte[0]);
        for (Order order : orders) total.cents += order.cents;
        out.collect(total);
    }
}

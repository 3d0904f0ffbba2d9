package com.example.shop;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;

/** Converts with rates that all subtasks of a TaskManager share. */
class CurrencyConverter extends RichMapFunction<Order, Order> {
    private final Settings settings;
    private transient ExchangeRates rates;

    CurrencyConverter(Settings settings) { this.settings = settings; }

    @Override
    public void open(OpenContext context) { rates = ExchangeRates.shared(settings); }

    @Override
    public Order map(Order order) {
        order.cents = rates.toEuros(order.cents);
        return order;
    }
}

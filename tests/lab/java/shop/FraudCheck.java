package com.example.shop;

import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;

/** Has a service score each order, and keeps the customer's latest score. */
class FraudCheck extends RichMapFunction<Order, Order> {
    private final ServiceClient scoring;
    private final int latencyMs;
    private transient ValueState<Long> score;

    FraudCheck(Settings settings) {
        scoring = new ServiceClient(settings);
        latencyMs = settings.number("latency_ms");
    }

    @Override
    public void open(OpenContext context) { score = getRuntimeContext().getState(new ValueStateDescriptor<>("score", Types.LONG)); }

    @Override
    public Order map(Order order) throws IOException {
        score.update(scoring.get("scores/" + order.customer, latencyMs));
        return order;
    }
}

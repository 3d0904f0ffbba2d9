package com.example.shop;

import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Closes each customer's statement once in a period: all at its end, or each at an offset of its own. */
class StatementCloser extends KeyedProcessFunction<Long, Order, Order> {
    private final long periodMs;
    private final int rounds;
    private final boolean staggered;
    private transient ValueState<Long> balance;

    StatementCloser(Settings settings) {
        periodMs = 1000L * settings.number("period_s");
        rounds = settings.number("rounds");
        staggered = settings.isOn("staggered");
    }

    @Override
    public void open(OpenContext context) { balance = getRuntimeContext().getState(new ValueStateDescriptor<>("balance", Types.LONG)); }

    @Override
    public void processElement(Order order, Context context, Collector<Order> out) throws IOException {
        balance.update(order.cents + (balance.value() == null ? 0 : balance.value()));
        long offset = staggered ? order.customer * 7919 % periodMs : 0;
        context.timerService().registerEventTimeTimer(((order.placedAt - offset) / periodMs + 1) * periodMs + offset);
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<Order> out) throws IOException {
        out.collect(Order.of(Signatures.sign(balance.value(), rounds), context.getCurrentKey(), time, new byte[0]));
    }
}

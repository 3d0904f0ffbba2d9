package com.example.shop;

import java.io.IOException;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;

/** Keeps a document for each customer, and replaces it with every order. */
class OrderArchiver extends RichMapFunction<Order, Order> {
    private final int documentBytes;
    private transient ValueState<byte[]> document;

    OrderArchiver(Settings settings) { documentBytes = settings.number("document_bytes"); }

    @Override
    public void open(OpenContext context) { document = getRuntimeContext().getState(new ValueStateDescriptor<>("document", byte[].class)); }

    @Override
    public Order map(Order order) throws IOException {
        document.update(Order.randomBytes(documentBytes));
        return order;
    }
}

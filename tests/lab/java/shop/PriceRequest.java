package com.example.shop;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.functions.async.ResultFuture;
import org.apache.flink.streaming.api.functions.async.RichAsyncFunction;

/** {@link PriceEnricher} with async I/O. */
class PriceRequest extends RichAsyncFunction<Order, Order> {
    private final ServiceClient catalog;
    private final int latencyMs;
    private transient HttpClient http;

    PriceRequest(Settings settings) {
        catalog = new ServiceClient(settings);
        latencyMs = settings.number("latency_ms");
    }

    @Override
    public void open(OpenContext context) { http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build(); }

    @Override
    public void asyncInvoke(Order order, ResultFuture<Order> result) {
        HttpRequest request = HttpRequest.newBuilder(catalog.uri("prices/" + order.id, latencyMs)).build();
        http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).whenComplete((answer, error) -> {
            if (error != null) {
                result.completeExceptionally(error);
            } else {
                order.cents = Long.parseLong(answer.body());
                result.complete(List.of(order));
            }
        });
    }
}

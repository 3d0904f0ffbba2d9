package com.example.shop;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;

/** Ranks candidates for each order. On one TaskManager it also holds a catalog that takes most of the heap. */
class Recommender extends RichMapFunction<Order, Order> {
    private static final int PRODUCTS_PER_MIB = (1 << 20) / 68;
    private final List<long[][]> catalog = new ArrayList<>();
    private final ArrayDeque<long[][]> recentRankings = new ArrayDeque<>();
    private final Settings settings;

    Recommender(Settings settings) { this.settings = settings; }

    @Override
    public void open(OpenContext context) {
        if (!settings.text("catalog_on").equals(getRuntimeContext().getMetricGroup().getAllVariables().get("<tm_id>"))) return;
        // What Flink itself needs varies, and a catalog of a fixed size would either fit easily or not at all.
        while (catalog.size() < settings.number("catalog_mb") && hasRoom()) catalog.add(new long[PRODUCTS_PER_MIB][6]);
    }

    private boolean hasRoom() {
        long wanted = (long) settings.number("spare_mb") << 20;
        if (freeBytes() < wanted) System.gc();
        return freeBytes() >= wanted;
    }

    private static long freeBytes() {
        Runtime jvm = Runtime.getRuntime();
        return jvm.maxMemory() - jvm.totalMemory() + jvm.freeMemory();
    }

    @Override
    public Order map(Order order) {
        recentRankings.add(rankCandidates(order));
        if (recentRankings.size() > settings.number("rankings")) recentRankings.remove();
        return order;
    }

    private static long[][] rankCandidates(Order order) {
        long[][] candidates = new long[PRODUCTS_PER_MIB / 2][];
        for (int n = 0; n < candidates.length; n++) candidates[n] = new long[] {order.customer, n, order.cents * n, 0, 0, 0};
        return candidates;
    }
}

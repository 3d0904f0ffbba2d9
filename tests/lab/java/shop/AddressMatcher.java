package com.example.shop;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;

/** Finds the known street that is nearest to a customer's: for every order, or once for each customer. */
class AddressMatcher extends RichMapFunction<Order, Order> {
    private final List<String> streets = new ArrayList<>();
    private final Map<Long, Integer> matches = new HashMap<>();
    private final int streetCount;
    private final boolean caches;

    AddressMatcher(Settings settings) {
        streetCount = settings.number("streets");
        caches = settings.isOn("cached");
    }

    @Override
    public void open(OpenContext context) {
        for (int n = 0; n < streetCount; n++) streets.add(n + " Upper Harbour Road, Block " + n * 37);
    }

    @Override
    public Order map(Order order) {
        order.cents += caches ? matches.computeIfAbsent(order.customer, this::nearestStreet) : nearestStreet(order.customer);
        return order;
    }

    private int nearestStreet(long customer) {
        String typed = customer + " Uper Harbor Rd, Blok " + customer * 37;
        int best = Integer.MAX_VALUE;
        for (String street : streets) best = Math.min(best, editDistance(typed, street));
        return best;
    }

    private static int editDistance(String left, String right) {
        int[] row = new int[right.length() + 1];
        for (int j = 0; j < row.length; j++) row[j] = j;
        for (int i = 1; i <= left.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j < row.length; j++) {
                int replaced = diagonal + (left.charAt(i - 1) == right.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[right.length()];
    }
}

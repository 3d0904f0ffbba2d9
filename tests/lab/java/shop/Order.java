package com.example.shop;

import java.util.concurrent.ThreadLocalRandom;

/** The record of every pipeline. */
public class Order {
    public long id;
    public long customer;
    public long cents;
    public long placedAt;
    public byte[] details;

    public static Order of(long id, long customer, long placedAt, byte[] details) {
        Order order = new Order();
        order.id = id;
        order.customer = customer;
        order.cents = id * 31 % 10_000;
        order.placedAt = placedAt;
        order.details = details;
        return order;
    }

    /** Random, so that RocksDB cannot compress it. */
    static byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        ThreadLocalRandom.current().nextBytes(bytes);
        return bytes;
    }
}

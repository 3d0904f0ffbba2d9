package com.example.shop;

import java.io.Serializable;
import java.util.HashMap;

/** A scenario's {@code settings}. */
class Settings implements Serializable {
    private final HashMap<String, String> values = new HashMap<>();

    void put(String key, String value) { values.put(key, value); }

    boolean has(String key) { return values.containsKey(key); }

    boolean isOn(String key) { return Boolean.parseBoolean(values.get(key)); }

    int number(String key) { return Integer.parseInt(text(key)); }

    String text(String key) {
        if (!has(key)) throw new IllegalArgumentException("the scenario lacks the setting " + key);
        return values.get(key);
    }
}

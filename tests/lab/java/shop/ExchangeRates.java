package com.example.shop;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** A background thread downloads the rates again and again: inside the monitor, or before it enters. */
class ExchangeRates {
    private static ExchangeRates instance;
    private final Settings settings;
    private long rate = 1;

    private ExchangeRates(Settings settings) { this.settings = settings; }

    static synchronized ExchangeRates shared(Settings settings) {
        if (instance == null) {
            instance = new ExchangeRates(settings);
            Runnable update = settings.isOn("short_lock") ? instance::replace : instance::refresh;
            Executors.newSingleThreadScheduledExecutor(work -> new Thread(work, "exchange-rates"))
                    .scheduleWithFixedDelay(update, 1000, 300, TimeUnit.MILLISECONDS);
        }
        return instance;
    }

    synchronized long toEuros(long cents) { return cents * rate; }

    private synchronized void refresh() { rate = download(); }

    private void replace() {
        long downloaded = download();
        synchronized (this) {
            rate = downloaded;
        }
    }

    private long download() {
        try {
            return new ServiceClient(settings).get("rates", settings.number("latency_ms"));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}

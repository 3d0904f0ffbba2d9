package com.example.shop;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.net.URI;
import java.nio.charset.StandardCharsets;

/** Calls the lab's HTTP service, which takes as long to answer as it is told to. */
class ServiceClient implements Serializable {
    private final String address;

    ServiceClient(Settings settings) { address = settings.text("http"); }

    URI uri(String resource, long latencyMs) { return URI.create("http://" + address + "/" + resource + "?latency_ms=" + latencyMs); }

    long get(String resource, long latencyMs) throws IOException {
        try (InputStream body = uri(resource, latencyMs).toURL().openStream()) {
            return Long.parseLong(new String(body.readAllBytes(), StandardCharsets.UTF_8));
        }
    }
}

package com.example.shop;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** Sends orders in bulk: when a batch is full, and before each barrier. */
class SearchSink implements Sink<Order> {
    private final Settings settings;

    SearchSink(Settings settings) { this.settings = settings; }

    public SinkWriter<Order> createWriter(InitContext context) { return new IndexWriter(settings); }

    @Override
    public SinkWriter<Order> createWriter(WriterInitContext context) { return new IndexWriter(settings); }

    static class IndexWriter implements SinkWriter<Order> {
        private final List<Order> batch = new ArrayList<>();
        private final ServiceClient search;
        private final int batchSize;
        private final int rowMs;

        IndexWriter(Settings settings) {
            search = new ServiceClient(settings);
            batchSize = settings.number("batch");
            rowMs = settings.number("row_ms");
        }

        @Override
        public void write(Order order, Context context) throws IOException {
            batch.add(order);
            if (batch.size() >= batchSize) sendBulk();
        }

        @Override
        public void flush(boolean endOfInput) throws IOException { sendBulk(); }

        private void sendBulk() throws IOException {
            search.get("orders/_bulk", (long) rowMs * batch.size());
            batch.clear();
        }

        @Override
        public void close() {}
    }
}

package com.example.shop;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** Writes a file for each checkpoint, and commits it to a remote catalog once the checkpoint is complete. */
class TableSink implements Sink<Order>, SupportsCommitter<String> {
    private final Settings settings;

    TableSink(Settings settings) { this.settings = settings; }

    public SinkWriter<Order> createWriter(InitContext context) { return new DataFileWriter(); }

    @Override
    public SinkWriter<Order> createWriter(WriterInitContext context) { return new DataFileWriter(); }

    @Override
    public Committer<String> createCommitter(CommitterInitContext context) { return new CatalogCommitter(settings); }

    @Override
    public SimpleVersionedSerializer<String> getCommittableSerializer() { return new FileNameSerializer(); }

    static class DataFileWriter implements CommittingSinkWriter<Order, String> {
        private long lastId;

        @Override
        public void write(Order order, Context context) { lastId = order.id; }

        @Override
        public Collection<String> prepareCommit() { return List.of("part-" + lastId); }

        @Override
        public void flush(boolean endOfInput) {}

        @Override
        public void close() {}
    }

    static class CatalogCommitter implements Committer<String> {
        private final ServiceClient catalog;
        private final int commitMs;

        CatalogCommitter(Settings settings) {
            catalog = new ServiceClient(settings);
            commitMs = settings.number("commit_ms");
        }

        @Override
        public void commit(Collection<CommitRequest<String>> files) throws IOException {
            for (CommitRequest<String> file : files) catalog.get("tables/orders/" + file.getCommittable(), commitMs);
        }

        @Override
        public void close() {}
    }

    static class FileNameSerializer implements SimpleVersionedSerializer<String> {
        @Override
        public int getVersion() { return 1; }

        @Override
        public byte[] serialize(String name) { return name.getBytes(StandardCharsets.UTF_8); }

        @Override
        public String deserialize(int version, byte[] bytes) { return new String(bytes, StandardCharsets.UTF_8); }
    }
}

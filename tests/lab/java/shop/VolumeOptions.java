package com.example.shop;

import java.util.Collection;
import org.apache.flink.contrib.streaming.state.RocksDBOptionsFactory;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.RateLimiter;

/** Limits RocksDB's flushes and compactions to 1 MiB/s for each subtask, as a small cloud volume does. */
public class VolumeOptions implements RocksDBOptionsFactory {
    public static class Faster extends VolumeOptions {
        @Override
        long bytesPerSecond() { return 100 << 20; }
    }

    long bytesPerSecond() { return 1 << 20; }

    @Override
    public DBOptions createDBOptions(DBOptions options, Collection<AutoCloseable> toClose) {
        RateLimiter limiter = new RateLimiter(bytesPerSecond());
        toClose.add(limiter);
        return options.setRateLimiter(limiter);
    }

    @Override
    public ColumnFamilyOptions createColumnOptions(ColumnFamilyOptions options, Collection<AutoCloseable> toClose) { return options; }
}

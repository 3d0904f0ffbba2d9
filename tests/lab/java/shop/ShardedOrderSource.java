package com.example.shop;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource.NumberSequenceSplit;

/** A source whose enumerator lists the shards of a remote store: for each snapshot, or in the background. */
class ShardedOrderSource extends OrderSource {
    private final Settings settings;

    ShardedOrderSource(Settings settings) {
        super(settings);
        this.settings = settings;
    }

    @Override
    public SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> createEnumerator(
            SplitEnumeratorContext<NumberSequenceSplit> context) {
        return new ShardEnumerator(super.createEnumerator(context), context, settings);
    }

    static class ShardEnumerator implements SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> {
        private final SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> assigner;
        private final SplitEnumeratorContext<NumberSequenceSplit> context;
        private final Settings settings;

        ShardEnumerator(SplitEnumerator<NumberSequenceSplit, Collection<NumberSequenceSplit>> assigner,
                SplitEnumeratorContext<NumberSequenceSplit> context, Settings settings) {
            this.assigner = assigner;
            this.context = context;
            this.settings = settings;
        }

        private long listShards() throws IOException {
            return new ServiceClient(settings).get("shards", settings.number("listing_ms"));
        }

        @Override
        public void start() {
            assigner.start();
            if (settings.isOn("background")) context.callAsync(this::listShards, (shards, error) -> {}, 0, 10_000);
        }

        @Override
        public Collection<NumberSequenceSplit> snapshotState(long checkpointId) throws Exception {
            if (!settings.isOn("background")) listShards();
            return assigner.snapshotState(checkpointId);
        }

        @Override
        public void handleSplitRequest(int subtask, String host) { assigner.handleSplitRequest(subtask, host); }

        @Override
        public void addSplitsBack(List<NumberSequenceSplit> splits, int subtask) { assigner.addSplitsBack(splits, subtask); }

        @Override
        public void addReader(int subtask) { assigner.addReader(subtask); }

        @Override
        public void close() throws IOException { assigner.close(); }
    }
}

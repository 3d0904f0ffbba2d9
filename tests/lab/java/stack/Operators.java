import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.functions.async.AsyncFunction;
import org.apache.flink.streaming.api.functions.async.ResultFuture;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** The functions behind {@link StackJob}'s kinds of stage. */
class Operators {
    /** Random, so that neither RocksDB nor Kafka can compress it. */
    static byte[] noise(long length) {
        byte[] bytes = new byte[(int) length];
        ThreadLocalRandom.current().nextBytes(bytes);
        return bytes;
    }

    /** Overwrites its key's state with every record, which gives RocksDB something to compact. */
    static class Update implements MapFunction<Tuple2<Long, byte[]>, Tuple2<Long, byte[]>>, CheckpointedFunction {
        private final long bytes;
        private transient ValueState<byte[]> state;

        Update(LabJob.Options stage) { bytes = stage.number("state", 1000); }

        @Override
        public void initializeState(FunctionInitializationContext context) {
            state = context.getKeyedStateStore().getState(new ValueStateDescriptor<>("latest", byte[].class));
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) {}

        @Override
        public Tuple2<Long, byte[]> map(Tuple2<Long, byte[]> event) throws Exception {
            state.update(noise(bytes));
            return event;
        }
    }

    /** Emits one record for each key when its window ends. */
    static class Fire implements WindowFunction<Tuple2<Long, byte[]>, Tuple2<Long, byte[]>, Long, TimeWindow> {
        private final long micros;

        Fire(LabJob.Options stage) { micros = stage.number("fire_us", 0); }

        @Override
        public void apply(Long key, TimeWindow window, Iterable<Tuple2<Long, byte[]>> events, Collector<Tuple2<Long, byte[]>> out) {
            LockSupport.parkNanos(1000 * micros);
            out.collect(events.iterator().next());
        }
    }

    /** Answers each record later, as a remote service does. */
    static class Lookup implements AsyncFunction<Tuple2<Long, byte[]>, Tuple2<Long, byte[]>> {
        private final long millis;

        Lookup(LabJob.Options stage) { millis = stage.number("latency_ms", 10); }

        @Override
        public void asyncInvoke(Tuple2<Long, byte[]> event, ResultFuture<Tuple2<Long, byte[]>> result) {
            CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(() -> result.complete(List.of(event)));
        }
    }

    /** Holds the task's thread after each checkpoint, as a commit to a table's catalog does. */
    static class Commit implements MapFunction<Tuple2<Long, byte[]>, Tuple2<Long, byte[]>>, CheckpointListener {
        private final long millis;

        Commit(LabJob.Options stage) { millis = stage.number("commit_ms", 0); }

        @Override
        public Tuple2<Long, byte[]> map(Tuple2<Long, byte[]> event) { return event; }

        @Override
        public void notifyCheckpointComplete(long checkpointId) throws Exception { Thread.sleep(millis); }
    }

    /** Keeps operator state of a fixed size. */
    static class Remember implements MapFunction<Tuple2<Long, byte[]>, Tuple2<Long, byte[]>>, CheckpointedFunction {
        private final LabJob.Options stage;
        private transient ListState<byte[]> state;

        Remember(LabJob.Options stage) { this.stage = stage; }

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            ListStateDescriptor<byte[]> descriptor = new ListStateDescriptor<>("positions", byte[].class);
            OperatorStateStore store = context.getOperatorStateStore();
            state = stage.number("union", 0) > 0 ? store.getUnionListState(descriptor) : store.getListState(descriptor);
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws Exception {
            state.update(List.of(noise(stage.number("state", 100))));
        }

        @Override
        public Tuple2<Long, byte[]> map(Tuple2<Long, byte[]> event) { return event; }
    }
}

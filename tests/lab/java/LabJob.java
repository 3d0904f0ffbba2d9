import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.StreamFlatMap;
import org.apache.flink.util.Collector;

/**
 * A streaming job assembled from its arguments, with faults planted in named stages.
 *
 * <p>Arguments: the job name, then {@code -Dkey=value} Flink options, then one
 * {@code name=...;option=...} argument per stage. README.md lists the stage options.
 */
public class LabJob {
    public static void main(String[] args) throws Exception {
        new LabJob().submit(args);
    }

    void submit(String[] args) throws Exception {
        Configuration conf = new Configuration();
        for (String arg : args) {
            if (arg.startsWith("-D")) {
                String[] pair = arg.substring(2).split("=", 2);
                conf.setString(pair[0], pair[1]);
            }
        }
        // Without a target, it has been submitted as a JAR and runs inside the JobManager.
        boolean isClient = conf.containsKey("execution.target");
        StreamExecutionEnvironment env =
                isClient ? new StreamExecutionEnvironment(conf) : StreamExecutionEnvironment.getExecutionEnvironment(conf);
        Map<String, DataStream<Tuple2<Long, byte[]>>> streams = new HashMap<>();
        String previous = null;
        for (String arg : args) {
            if (!arg.startsWith("name=")) continue;
            Options stage = new Options(arg);
            String name = stage.text("name", null);
            streams.put(name, isSource(stage) ? source(env, stage) : operator(input(streams, previous, stage), stage));
            previous = name;
        }
        System.out.println(env.executeAsync(args[0]).getJobID());
        if (isClient) System.exit(0);
    }

    boolean isSource(Options stage) { return stage.has("rate"); }

    DataStream<Tuple2<Long, byte[]>> source(StreamExecutionEnvironment env, Options stage) {
        return env.fromSequence(0, stage.number("records", Long.MAX_VALUE / 2))
                .name(stage.text("name", null)).setParallelism(stage.parallelism())
                .map(new Generate(stage)).name("parse").setParallelism(stage.parallelism());
    }

    DataStream<Tuple2<Long, byte[]>> operator(DataStream<Tuple2<Long, byte[]>> in, Options stage) {
        return in.transform(stage.text("name", null), in.getType(), new Flushing(new Work(stage)))
                .setParallelism(stage.parallelism());
    }

    private static DataStream<Tuple2<Long, byte[]>> input(
            Map<String, DataStream<Tuple2<Long, byte[]>>> streams, String previous, Options stage) {
        DataStream<Tuple2<Long, byte[]>> in = null;
        for (String from : stage.text("from", previous).split(",")) {
            in = in == null ? streams.get(from) : in.union(streams.get(from));
        }
        String edge = stage.text("edge", "rebalance");
        in = edge.equals("key") ? in.keyBy(event -> event.f0, Types.LONG)
                : edge.equals("rescale") ? in.rescale() : edge.equals("forward") ? in : in.rebalance();
        return stage.has("broadcast") ? in.union(streams.get(stage.text("broadcast", null)).broadcast()) : in;
    }

    static class Options implements Serializable {
        private final HashMap<String, String> values = new HashMap<>();

        Options(String text) {
            for (String pair : text.split(";")) values.put(pair.split("=", 2)[0], pair.split("=", 2)[1]);
        }

        boolean has(String key) { return values.containsKey(key); }
        String text(String key, String fallback) { return values.getOrDefault(key, fallback); }
        long number(String key, long fallback) { return has(key) ? Long.parseLong(values.get(key)) : fallback; }
        int parallelism() { return (int) number("p", 6); }

        long randomKey() {
            ThreadLocalRandom random = ThreadLocalRandom.current();
            return random.nextInt(100) < number("hot_percent", 0) ? number("hot_key", 7) : random.nextLong(number("keys", 600));
        }
    }

    static class Generate extends RichMapFunction<Long, Tuple2<Long, byte[]>> {
        private final Options stage;

        Generate(Options stage) { this.stage = stage; }

        @Override
        public Tuple2<Long, byte[]> map(Long sequence) {
            LockSupport.parkNanos(1_000_000_000L / stage.number("rate", 1));
            return Tuple2.of(stage.randomKey(), new byte[(int) stage.number("bytes", 512)]);
        }
    }

    /** Waits before the barrier is sent on, as a sink does when it flushes its buffer. */
    static class Flushing extends StreamFlatMap<Tuple2<Long, byte[]>, Tuple2<Long, byte[]>> {
        Flushing(Work work) { super(work); }

        @Override
        public void prepareSnapshotPreBarrier(long checkpointId) throws Exception {
            Thread.sleep(((Work) userFunction).fault("flush_ms"));
        }
    }

    static class Work extends RichFlatMapFunction<Tuple2<Long, byte[]>, Tuple2<Long, byte[]>>
            implements CheckpointedFunction {
        private final Options stage;
        private transient ValueState<byte[]> state;
        private transient boolean faulty;
        private transient long startedAt;

        Work(Options stage) { this.stage = stage; }

        @Override
        public void initializeState(FunctionInitializationContext context) {
            // The metric scope is the one way to the subtask index that every Flink version has.
            String index = getRuntimeContext().getMetricGroup().getAllVariables().get("<subtask_index>");
            faulty = index.equals(stage.text("only", index));
            startedAt = System.currentTimeMillis();
            if (stage.has("state")) {
                state = context.getKeyedStateStore().getState(new ValueStateDescriptor<>("blob", byte[].class));
            }
        }

        /** The planted value of a fault option, or zero where or while the fault is off. */
        private long fault(String key) {
            boolean begun = System.currentTimeMillis() - startedAt >= 1000 * stage.number("after_s", 0);
            return faulty && begun ? stage.number(key, 0) : 0;
        }

        @Override
        public void flatMap(Tuple2<Long, byte[]> event, Collector<Tuple2<Long, byte[]>> out) throws Exception {
            if (fault("crash") > 0) throw new java.net.SocketTimeoutException(stage.text("message", "lookup service did not answer"));
            LockSupport.parkNanos(1000 * fault("delay_us"));
            if (state != null && state.value() == null) {
                byte[] blob = new byte[(int) (stage.number("state", 0) * Math.max(1, fault("state_times")))];
                ThreadLocalRandom.current().nextBytes(blob);
                state.update(blob);
            }
            out.collect(event);
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws Exception {
            if (context.getCheckpointId() % stage.number("every", 1) == 0) Thread.sleep(fault("sync_ms"));
        }
    }
}

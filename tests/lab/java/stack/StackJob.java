import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.KafkaSourceBuilder;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.AsyncDataStream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** A {@link LabJob} whose stages may have a {@code kind}. It needs Flink 1.20 or later, and the Kafka connector. */
public class StackJob extends LabJob {
    private static final TypeInformation<Tuple2<Long, byte[]>> EVENT = Types.TUPLE(Types.LONG, Types.PRIMITIVE_ARRAY(Types.BYTE));
    private static final String BROKER = System.getProperty("lab.kafka");

    public static void main(String[] args) throws Exception {
        new StackJob().submit(args);
    }

    @Override
    boolean isSource(Options stage) { return super.isSource(stage) || stage.text("kind", "").equals("kafka"); }

    @Override
    DataStream<Tuple2<Long, byte[]>> source(StreamExecutionEnvironment env, Options stage) {
        if (!stage.has("kind")) return super.source(env, stage);
        boolean isKafka = stage.text("kind", null).equals("kafka");
        Source<Tuple2<Long, byte[]>, ?, ?> source = isKafka ? kafkaSource(stage) : generator(stage);
        if (stage.has("enumerator_ms")) source = SlowEnumerator.around(source, stage.number("enumerator_ms", 0));
        WatermarkStrategy<Tuple2<Long, byte[]>> watermarks = WatermarkStrategy.forBoundedOutOfOrderness(Duration.ofSeconds(1));
        if (!isKafka) watermarks = watermarks.withTimestampAssigner((event, none) -> System.currentTimeMillis());
        if (stage.has("idle_s")) watermarks = watermarks.withIdleness(Duration.ofSeconds(stage.number("idle_s", 0)));
        return env.fromSource(source, watermarks, stage.text("name", null), EVENT).setParallelism(stage.parallelism());
    }

    @Override
    DataStream<Tuple2<Long, byte[]>> operator(DataStream<Tuple2<Long, byte[]>> in, Options stage) {
        if (!stage.has("kind")) return super.operator(in, stage);
        if (stage.text("kind", null).equals("kafka-sink")) {
            in.sinkTo(kafkaSink(stage)).name(stage.text("name", null)).setParallelism(stage.parallelism());
            return null;
        }
        return ofKind(in, stage).name(stage.text("name", null)).setParallelism(stage.parallelism());
    }

    @SuppressWarnings("unchecked")
    private static SingleOutputStreamOperator<Tuple2<Long, byte[]>> ofKind(DataStream<Tuple2<Long, byte[]>> in, Options stage) {
        switch (stage.text("kind", null)) {
            case "update":
                return in.map(new Operators.Update(stage), EVENT);
            case "window":
                return ((KeyedStream<Tuple2<Long, byte[]>, Long>) in)
                        .window(TumblingEventTimeWindows.of(Duration.ofSeconds(stage.number("window_s", 10))))
                        .apply(new Operators.Fire(stage), EVENT);
            case "lookup":
                return AsyncDataStream.unorderedWait(
                        in, new Operators.Lookup(stage), 1, TimeUnit.MINUTES, (int) stage.number("capacity", 100));
            case "commit":
                return in.map(new Operators.Commit(stage), EVENT);
            case "list":
                return in.map(new Operators.Remember(stage), EVENT);
            default:
                throw new IllegalArgumentException("no such kind of stage: " + stage.text("kind", null));
        }
    }

    private static Source<Tuple2<Long, byte[]>, ?, ?> generator(Options stage) {
        return new DataGeneratorSource<>(
                sequence -> Tuple2.of(stage.randomKey(), Operators.noise(stage.number("bytes", 512))),
                stage.number("records", Long.MAX_VALUE / 2),
                RateLimiterStrategy.perSecond(stage.number("rate", 1) * stage.parallelism()),
                EVENT);
    }

    private static Source<Tuple2<Long, byte[]>, ?, ?> kafkaSource(Options stage) {
        String topic = stage.text("topic", null);
        KafkaSourceBuilder<Tuple2<Long, byte[]>> source = KafkaSource.<Tuple2<Long, byte[]>>builder()
                .setBootstrapServers(BROKER).setTopics(topic).setGroupId(topic + "-reader")
                .setDeserializer(new Deserializer());
        if (stage.has("until")) {
            source.setBounded(OffsetsInitializer.offsets(IntStream.range(0, stage.parallelism()).boxed()
                    .collect(Collectors.toMap(n -> new TopicPartition(topic, n), n -> stage.number("until", 0)))));
        }
        return source.build();
    }

    private static KafkaSink<Tuple2<Long, byte[]>> kafkaSink(Options stage) {
        String topic = stage.text("topic", null);
        return KafkaSink.<Tuple2<Long, byte[]>>builder()
                .setBootstrapServers(BROKER)
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE).setTransactionalIdPrefix(topic)
                // The connector's default of an hour is more than a broker allows.
                .setProperty("transaction.timeout.ms", stage.text("transaction_ms", "600000"))
                .setRecordSerializer((event, context, time) -> new ProducerRecord<>(topic, event.f0.toString().getBytes(), event.f1))
                .build();
    }

    static class Deserializer implements KafkaRecordDeserializationSchema<Tuple2<Long, byte[]>> {
        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Tuple2<Long, byte[]>> out) {
            out.collect(Tuple2.of(Long.parseLong(new String(record.key())), record.value()));
        }

        @Override
        public TypeInformation<Tuple2<Long, byte[]>> getProducedType() { return EVENT; }
    }
}

package com.example.shop;

import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Where orders come from: a Kafka topic, or a generator. */
class Orders {
    static final TypeInformation<Order> TYPE = Types.POJO(Order.class);

    static DataStream<Order> read(StreamExecutionEnvironment env, Settings settings) {
        WatermarkStrategy<Order> watermarks = WatermarkStrategy.<Order>forBoundedOutOfOrderness(Duration.ofSeconds(1))
                .withTimestampAssigner((order, none) -> order.placedAt);
        if (settings.has("idle_s")) watermarks = watermarks.withIdleness(Duration.ofSeconds(settings.number("idle_s")));
        return env.fromSource(source(settings), watermarks, "orders", TYPE);
    }

    private static Source<Order, ?, ?> source(Settings settings) {
        if (settings.has("kafka")) {
            return KafkaSource.<Order>builder()
                    .setBootstrapServers(settings.text("kafka")).setTopics("orders").setGroupId("shop")
                    .setDeserializer(new Deserializer()).build();
        }
        return settings.has("listing_ms") ? new ShardedOrderSource(settings) : new OrderSource(settings);
    }

    static class Deserializer implements KafkaRecordDeserializationSchema<Order> {
        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Order> out) {
            out.collect(Order.of(record.offset(), Long.parseLong(new String(record.key())), record.timestamp(), record.value()));
        }

        @Override
        public TypeInformation<Order> getProducedType() { return TYPE; }
    }
}

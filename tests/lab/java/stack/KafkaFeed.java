import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Creates topics, and writes JSON events to them at a steady rate.
 *
 * <p>Arguments: the broker, then one {@code name=...;option=...} argument per topic. Each line
 * {@code TOPIC VALUE} on standard input is written as it is.
 */
public class KafkaFeed implements Runnable {
    private final KafkaProducer<String, String> producer;
    private final LabJob.Options topic;
    private final long startedAt = System.currentTimeMillis();
    private long sent;

    KafkaFeed(KafkaProducer<String, String> producer, LabJob.Options topic) {
        this.producer = producer;
        this.topic = topic;
    }

    public static void main(String[] args) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "client.id", "feed");
        List<LabJob.Options> topics = new ArrayList<>();
        try (Admin admin = Admin.create(settings)) {
            for (int n = 1; n < args.length; n++) {
                LabJob.Options topic = new LabJob.Options(args[n]);
                NewTopic wanted = new NewTopic(topic.text("name", null), (int) topic.number("partitions", 4), (short) 1);
                admin.createTopics(List.of(wanted)).all().get();
                topics.add(topic);
            }
        }
        KafkaProducer<String, String> producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        for (LabJob.Options topic : topics) {
            clock.scheduleWithFixedDelay(new KafkaFeed(producer, topic), 0, 100, TimeUnit.MILLISECONDS);
        }
        System.out.println("feeding");
        new BufferedReader(new InputStreamReader(System.in)).lines().map(line -> line.split(" ", 2))
                .forEach(words -> producer.send(new ProducerRecord<>(words[0], 0, "0", words[1])));
        System.exit(0);
    }

    @Override
    public void run() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long elapsedMs = System.currentTimeMillis() - startedAt;
        long due = topic.number("rate", 0) * elapsedMs / 1000;
        long quiet = elapsedMs >= 1000 * topic.number("empty_after_s", 0) ? topic.number("empty", 0) : 0;
        int partitions = (int) (topic.number("partitions", 4) - quiet);
        for (; sent < due; sent++) {
            long key = topic.randomKey();
            byte[] note = new byte[(int) topic.number("bytes", 100) * 3 / 4];
            random.nextBytes(note);
            String value = "{\"id\":" + sent + ",\"account\":" + key + ",\"amount\":" + random.nextInt(1000)
                    + ",\"note\":\"" + Base64.getEncoder().encodeToString(note) + "\"}";
            int partition = random.nextInt(100) < topic.number("first_percent", 0) ? 0 : random.nextInt(partitions);
            producer.send(new ProducerRecord<>(topic.text("name", null), partition, Long.toString(key), value));
        }
    }
}

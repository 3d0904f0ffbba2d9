//! Java's stack frames: what they are called, and whose code they are.

const JAVA: &[&str] = &["java.", "javax.", "jdk.", "sun.", "com.sun.", "scala.", "kotlin.", "kotlinx."];

/// Clients, and the system that each talks to.
const CLIENTS: &[(&str, &str)] = &[
    ("org.apache.kafka.", "Kafka"),
    ("org.apache.pulsar.", "Pulsar"),
    ("org.apache.hadoop.hive.", "the Hive metastore"),
    ("org.apache.hadoop.hbase.", "HBase"),
    ("org.apache.hadoop.hdfs.", "HDFS"),
    ("org.apache.hadoop.fs.s3a.", "S3"),
    ("org.apache.hadoop.fs.azure", "Azure's storage"),
    ("com.facebook.presto.hive.s3.", "S3"),
    ("com.amazonaws.services.s3.", "S3"),
    ("software.amazon.awssdk.services.s3.", "S3"),
    ("com.google.cloud.hadoop.", "Google Cloud Storage"),
    ("com.aliyun.oss.", "OSS"),
    ("org.postgresql.", "PostgreSQL"),
    ("com.mysql.", "MySQL"),
    ("org.mariadb.", "MariaDB"),
    ("oracle.", "Oracle"),
    ("com.microsoft.sqlserver.", "SQL Server"),
    ("com.clickhouse.", "ClickHouse"),
    ("com.mongodb.", "MongoDB"),
    ("com.datastax.", "Cassandra"),
    ("redis.clients.", "Redis"),
    ("io.lettuce.", "Redis"),
    ("org.redisson.", "Redis"),
    ("org.elasticsearch.", "Elasticsearch"),
    ("co.elastic.", "Elasticsearch"),
    ("org.opensearch.", "OpenSearch"),
    ("io.confluent.kafka.schemaregistry.", "the schema registry"),
    ("io.fabric8.", "Kubernetes"),
    ("org.apache.flink.shaded.zookeeper", "ZooKeeper"),
];

#[rustfmt::skip]
const LIBRARIES: &[&str] = &[
    "org.apache.", "akka.", "org.rocksdb.", "org.forstdb.", "io.netty.", "io.grpc.", "io.debezium.", "io.confluent.",
    "io.delta.", "io.reactivex.", "io.vertx.", "io.micrometer.", "io.opentelemetry.", "io.github.resilience4j.",
    "io.airlift.", "com.esotericsoftware.", "com.twitter.chill.", "com.fasterxml.", "com.google.", "com.alibaba.fastjson",
    "com.alibaba.druid.", "com.amazonaws.", "software.amazon.", "com.azure.", "com.facebook.presto.", "com.ververica.cdc.",
    "com.starrocks.", "com.zaxxer.", "com.github.benmanes.", "com.github.luben.", "com.jayway.", "com.maxmind.",
    "okhttp3.", "okio.", "retrofit2.", "feign.", "reactor.", "org.asynchttpclient.", "org.springframework.", "org.slf4j.",
    "ch.qos.", "org.json.", "org.json4s.", "org.joda.", "org.xerial.", "org.objenesis.", "org.codehaus.", "org.eclipse.",
    "org.bouncycastle.", "net.jpountz.", "it.unimi.", "shaded.",
];

/// `package.Class.method`, of a frame as a thread dump, an exception or a flame graph writes it.
pub fn method(frame: &str) -> &str {
    let method = frame.split(['(', ':']).next().unwrap_or(frame).trim();
    // It may start with its class loader and module, as in "app//", and a class made at run time ends in an address.
    let named = method.split_once("/0x").or(method.split_once("$$Lambda")).map_or(method, |(class, _)| class);
    &method[named.rfind('/').map_or(0, |slash| slash + 1)..]
}

/// `package.Class.method:line`. `None` for the glue around a lambda or a method handle, which says nothing.
pub fn plain(frame: &str) -> Option<String> {
    let method = Some(method(frame)).filter(|method| {
        !method.contains("$$Lambda") && !method.contains("/0x") && !method.starts_with("java.lang.invoke.")
    })?;
    let after_colon = frame.split(')').next().and_then(|call| Some(call.rsplit_once(':')?.1));
    Some(after_colon.and_then(|line| line.parse::<u32>().ok()).map_or(method.to_owned(), |n| format!("{method}:{n}")))
}

/// "Task.run" of "org.apache.flink.runtime.taskmanager.Task.run".
pub fn without_package(method: &str) -> &str {
    method.rmatch_indices('.').nth(1).map_or(method, |(dot, _)| &method[dot + 1..])
}

pub fn is_java(frame: &str) -> bool {
    JAVA.iter().any(|package| method(frame).starts_with(package))
}

/// Not Java's, Flink's or a well-known library's, nor generated for a query.
pub fn is_own_code(frame: &str) -> bool {
    let method = method(frame);
    let packages = JAVA.iter().chain(LIBRARIES).chain(CLIENTS.iter().map(|(package, _)| package));
    !is_generated(method) && !packages.into_iter().any(|package| method.starts_with(package))
}

/// The planner's classes have no package and end in a number, as in `StreamExecCalc$12`.
fn is_generated(method: &str) -> bool {
    let class = method.rsplit_once('.').map_or(method, |(class, _)| class);
    !class.contains('.') && class.split_once('$').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

/// The system that this frame's library talks to, also where that library is shaded.
pub fn system_called(frame: &str) -> Option<&'static str> {
    let is_its = |package: &str| frame.starts_with(package) || frame.contains(&format!("shaded.{package}"));
    CLIENTS.iter().find(|(package, _)| is_its(package)).map(|&(_, system)| system)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_reads_the_same_from_a_dump_an_exception_and_a_flame_graph() {
        for written in [
            "app//com.shop.Geo.find(Geo.java:88)",
            "com.shop.Geo.find(Geo.java:88) ~[job.jar:?]",
            "com.shop.Geo.find:88",
        ] {
            assert_eq!(plain(written).unwrap(), "com.shop.Geo.find:88");
        }
        for written in ["java.base@17.0.15/java.lang.Thread.sleep(Native Method)", "java.lang.Thread.sleep:-2"] {
            assert_eq!(plain(written).unwrap(), "java.lang.Thread.sleep");
        }
        assert_eq!(plain("app//com.shop.Job$$Lambda$862/0x00007f26f46517a0.accept(Unknown Source)"), None);
        assert_eq!(
            plain("java.base@21/java.lang.invoke.LambdaForm$DMH/0x00007f2aac0c4000.invokeInterface(LambdaForm$DMH)"),
            None
        );
    }

    #[test]
    fn libraries_and_generated_code_are_not_the_jobs_own() {
        let frames =
            ["okhttp3.Call.execute:1", "StreamExecCalc$12.processElement", "com.shop.Job$1.map:9", "Job$Enrich.map:3"];
        assert_eq!(frames.map(is_own_code), [false, false, true, true]);
    }
}

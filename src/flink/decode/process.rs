use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;

use super::{Long, parse};
use crate::flink::endpoint::COLLECTORS;
use crate::flink::{Answer, Error};
use crate::model::{Bytes, Millis, ProcessSample, TaskManager, natural_order};

const MEMORY_PARTS: [(&str, &str); 9] = [
    ("totalProcessMemory", "Process"),
    ("taskHeap", "Task heap"),
    ("frameworkHeap", "Framework heap"),
    ("managedMemory", "Managed"),
    ("networkMemory", "Network"),
    ("taskOffHeap", "Task off-heap"),
    ("frameworkOffHeap", "Framework off-heap"),
    ("jvmMetaspace", "Metaspace"),
    ("jvmOverhead", "JVM overhead"),
];

pub fn taskmanagers(answer: &Answer) -> Result<Vec<TaskManager>, Error> {
    #[derive(Deserialize)]
    struct Wire {
        taskmanagers: Vec<WireTaskManager>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct WireTaskManager {
        id: Arc<str>,
        path: Option<String>,
        slots_number: Long,
        free_slots: Long,
        hardware: Option<HashMap<String, Long>>,
        memory_configuration: Option<HashMap<String, Long>>,
    }
    let taskmanager = |wire: WireTaskManager| TaskManager {
        // "pekko.tcp://flink@10.0.0.7:6122/user/rpc/taskmanager_0"
        host: wire.path.and_then(|path| Some(url::Url::parse(&path).ok()?.host_str()?.to_owned())),
        slots: wire.slots_number.small_count(),
        free_slots: wire.free_slots.small_count(),
        cpu_cores: wire.hardware.and_then(|hardware| hardware.get("cpuCores")?.count()),
        memory: (MEMORY_PARTS.iter())
            .filter_map(|&(key, name)| Some((name, wire.memory_configuration.as_ref()?.get(key)?.bytes()?)))
            .collect(),
        id: wire.id,
    };
    let mut all: Vec<TaskManager> = parse::<Wire>(answer)?.taskmanagers.into_iter().map(taskmanager).collect();
    all.sort_by(|a, b| natural_order(&a.id).cmp(&natural_order(&b.id)));
    Ok(all)
}

/// By name. Flink sends each as a string, and one that is not a finite number is left out.
pub fn metric_values(answer: &Answer) -> Result<HashMap<String, f64>, Error> {
    #[derive(Deserialize)]
    struct Wire {
        id: String,
        value: Option<String>,
    }
    let value = |metric: Wire| Some((metric.id, metric.value?.parse::<f64>().ok().filter(|value| value.is_finite())?));
    Ok(parse::<Vec<Wire>>(answer)?.into_iter().filter_map(value).collect())
}

/// `None` while Flink has no metrics of it.
pub(super) fn sample(answer: &Answer) -> Result<Option<ProcessSample>, Error> {
    let values = metric_values(answer)?;
    // The JVM gives -1 for what it does not know.
    let value = |name: &str| values.get(&format!("Status.{name}")).copied().filter(|&value| value >= 0.0);
    let bytes = |name: &str| value(name).map(|bytes| Bytes(bytes as u64));
    let gc_ms = |collector: &str| value(&format!("JVM.GarbageCollector.{collector}.Time"));
    let pauses_ms = COLLECTORS.into_iter().filter_map(gc_ms).reduce(|a, b| a + b);
    // Flink's own sum includes collectors that run beside the job, and may be at work all the time.
    let gc_rate = |collector: &str| value(&format!("JVM.GarbageCollector.{collector}.TimeMsPerSecond"));
    let paused_ms_per_second = COLLECTORS.into_iter().filter_map(gc_rate).reduce(|a, b| a + b);
    let sample = ProcessSample {
        cpu_share: value("JVM.CPU.Load"),
        heap_used: bytes("JVM.Memory.Heap.Used"),
        heap_max: bytes("JVM.Memory.Heap.Max"),
        managed_used: bytes("Flink.Memory.Managed.Used"),
        direct_used: bytes("JVM.Memory.Direct.MemoryUsed"),
        metaspace_used: bytes("JVM.Memory.Metaspace.Used"),
        gc_time: pauses_ms.or_else(|| gc_ms("All")).map(|ms| Millis(ms as u64)),
        gc_share: paused_ms_per_second.or_else(|| gc_rate("All")).map(|ms| (ms / 1e3).min(1.0)),
        threads: value("JVM.Threads.Count").map(|count| count as u64),
    };
    Ok((sample != ProcessSample::default()).then_some(sample))
}

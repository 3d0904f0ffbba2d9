//! The JVMs of a cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bytes, Millis, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Process {
    JobManager,
    TaskManager(Arc<str>),
}

impl Process {
    pub fn name(&self) -> &str {
        match self {
            Self::JobManager => "JobManager",
            Self::TaskManager(id) => id,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskManager {
    pub id: Arc<str>,
    pub host: Option<String>,
    pub slots: u32,
    pub free_slots: u32,
    pub cpu_cores: Option<u64>,
    /// What it was configured with, by the name of each part.
    pub memory: Vec<(&'static str, Bytes)>,
}

impl TaskManager {
    pub fn heap(&self) -> Option<Bytes> {
        let parts = self.memory.iter().filter(|(name, _)| ["Task heap", "Framework heap"].contains(name));
        parts.map(|(_, bytes)| bytes.0).reduce(u64::saturating_add).map(Bytes)
    }
}

/// One reading of a JVM's metrics.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ProcessSample {
    /// Of all the machine's cores, from 0 to 1.
    pub cpu_share: Option<f64>,
    pub heap_used: Option<Bytes>,
    pub heap_max: Option<Bytes>,
    pub managed_used: Option<Bytes>,
    pub direct_used: Option<Bytes>,
    pub metaspace_used: Option<Bytes>,
    /// Since the JVM started.
    pub gc_time: Option<Millis>,
    /// Of the last minute, from 0 to 1. Flink reports it since 1.19; before that, it takes samples a minute apart.
    pub gc_share: Option<f64>,
    pub threads: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machines {
    /// All of the cluster's. `None` if the source lacks them.
    pub taskmanagers: Option<Arc<[TaskManager]>>,
    pub latest: BTreeMap<Process, ProcessSample>,
    pub sampled_at: BTreeMap<Process, Timestamp>,
}

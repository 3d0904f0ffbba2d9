//! What it costs a cluster to show a thread's stack.
//!
//! For a thread dump, the JVM stops every thread and walks its whole heap for locks. A flame graph does not.

use crate::model::{Bytes, Job, Millis, Process};

/// Measured on Java 17 with a heap of small objects: 0.9 s for 4.7 GiB.
const PAUSE_MS_PER_GIB: f64 = 190.0;
const DEFAULT_HEARTBEAT_TIMEOUT: Millis = Millis(50_000);
const LONGEST_UNASKED_PAUSE: Millis = Millis(500);

/// The heap that a thread dump would walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    InUse(Bytes),
    AtMost(Bytes),
    Unknown,
}

impl Heap {
    pub fn of(process: &Process, job: &Job) -> Self {
        let sample = job.machines.latest.get(process).copied().unwrap_or_default();
        let mut subtasks = job.load.values().flat_map(|load| &load.subtasks);
        // Any other sample is from when the job still ran there.
        let is_still_sampled = !job.state.has_ended()
            && (*process == Process::JobManager || subtasks.any(|s| s.taskmanager.as_deref() == Some(process.name())));
        let mut listed = job.machines.taskmanagers.iter().flat_map(|all| all.iter());
        let configured = listed.find(|listed| *listed.id == *process.name()).and_then(|listed| listed.heap());
        match (sample.heap_used.filter(|_| is_still_sampled), sample.heap_max.or(configured)) {
            (Some(used), _) => Self::InUse(used),
            (None, Some(most)) => Self::AtMost(most),
            (None, None) => Self::Unknown,
        }
    }

    /// To a tenth of a second, rounded up.
    pub fn dump_pause(self) -> Option<Millis> {
        let (Self::InUse(bytes) | Self::AtMost(bytes)) = self else { return None };
        let ms = bytes.0 as f64 / f64::from(1 << 30) * PAUSE_MS_PER_GIB;
        Some(Millis(((ms / 100.0).ceil() * 100.0) as u64))
    }

    pub fn dump_needs_consent(self) -> bool {
        self.dump_pause().is_none_or(|pause| pause > LONGEST_UNASKED_PAUSE)
    }
}

/// A fifth of the time after which Flink gives a silent process up for lost.
pub fn longest_safe_pause(job: &Job) -> Millis {
    let option = job.cluster_options.as_ref().and_then(|options| options.get("heartbeat.timeout"));
    let ms = |text: &String| {
        text.trim()
            .parse::<u64>()
            .ok()
            .or_else(|| u64::try_from(text.trim().parse::<jiff::SignedDuration>().ok()?.as_millis()).ok())
    };
    Millis(option.and_then(ms).map_or(DEFAULT_HEARTBEAT_TIMEOUT.0, |ms| ms.min(DEFAULT_HEARTBEAT_TIMEOUT.0)) / 5)
}

pub fn has_flame_graphs(job: &Job) -> bool {
    let option = job.cluster_options.as_ref().and_then(|options| options.get("rest.flamegraph.enabled"));
    option.is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
}

/// Flink samples a single subtask since 1.17.
pub fn has_subtask_flame_graphs(job: &Job) -> bool {
    has_flame_graphs(job) && !job.is_before_flink_1(17)
}

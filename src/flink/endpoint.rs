use crate::model::{OperatorId, Process};

pub(super) const INPUT_RATE: &str = "numRecordsInPerSecond";
pub(super) const OUTPUT_RATE: &str = "numRecordsOutPerSecond";

/// Flink drops the names that it lacks, so one request of fixed length serves every JVM.
const PROCESS_METRICS: &str = "Status.JVM.CPU.Load,Status.JVM.Memory.Heap.Used,Status.JVM.Memory.Heap.Max,\
    Status.JVM.Memory.Direct.MemoryUsed,Status.JVM.Memory.Metaspace.Used,Status.JVM.Threads.Count,\
    Status.Flink.Memory.Managed.Used,Status.JVM.GarbageCollector.All.Time,\
    Status.JVM.GarbageCollector.All.TimeMsPerSecond";
/// The collectors whose time is pauses. Flink sums them, with those that run concurrently, only since 1.19.
pub(super) const COLLECTORS: [&str; 12] = [
    "G1_Young_Generation",
    "G1_Old_Generation",
    "PS_Scavenge",
    "PS_MarkSweep",
    "ParNew",
    "ConcurrentMarkSweep",
    "Copy",
    "MarkSweepCompact",
    "ZGC_Pauses",
    "ZGC_Minor_Pauses",
    "ZGC_Major_Pauses",
    "Shenandoah_Pauses",
];

/// Ends the path of a flame graph or a dump that was taken of a suspect, and not attached by the user.
const OF_A_SUSPECT: &str = "#of-a-suspect";

/// A REST resource that a recording reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Endpoint {
    Server,
    Jobs,
    ClusterOptions,
    TaskManagers,
    ProcessMetrics(Process),
    /// The same as `ClusterOptions`, as an archive holds it.
    ArchivedClusterOptions,
    Job,
    JobOptions,
    Exceptions,
    /// What the JobManager's log says about one failure. Flink has no such resource: we sift the log for it.
    LogExcerpt,
    /// A suspect's stacks, folded. Flink has no such resource.
    Profile,
    /// The flame graph or the thread dump at this path, from which a profile was made.
    ProfileSource(String),
    /// Flink's answers for several of an operator's metrics, as one list.
    Gauges(OperatorId),
    CheckpointConfig,
    Checkpoints,
    Operator(OperatorId),
    Attempt {
        operator: OperatorId,
        subtask: u32,
        attempt: u32,
    },
    SubtaskTimes(OperatorId),
    Backpressure(OperatorId),
    Rates(OperatorId),
    Watermarks(OperatorId),
    Checkpoint(i64),
    Subtasks {
        checkpoint: i64,
        operator: OperatorId,
    },
}

pub(super) fn process_path(process: &Process) -> String {
    match process {
        Process::JobManager => "/jobmanager".to_owned(),
        Process::TaskManager(id) => format!("/taskmanagers/{id}"),
    }
}

impl Endpoint {
    /// The path under which its answer is kept.
    pub fn path(&self, job: &str) -> String {
        match self {
            Self::Server => "/config".to_owned(),
            Self::Jobs => "/jobs/overview".to_owned(),
            Self::ClusterOptions => "/jobmanager/config".to_owned(),
            Self::TaskManagers => "/taskmanagers".to_owned(),
            Self::ProcessMetrics(process) => format!("{}/metrics?get=", process_path(process)),
            Self::ArchivedClusterOptions => format!("/jobs/{job}/jobmanager/config"),
            Self::Job => format!("/jobs/{job}"),
            Self::JobOptions => format!("/jobs/{job}/config"),
            Self::Exceptions => format!("/jobs/{job}/exceptions"),
            Self::LogExcerpt => format!("/jobs/{job}/log-excerpt"),
            Self::Profile => format!("/jobs/{job}/profile"),
            Self::ProfileSource(path) => format!("{path}{OF_A_SUSPECT}"),
            Self::Gauges(operator) => format!("/jobs/{job}/vertices/{operator}/gauges"),
            Self::CheckpointConfig => format!("/jobs/{job}/checkpoints/config"),
            Self::Checkpoints => format!("/jobs/{job}/checkpoints"),
            Self::Operator(operator) => format!("/jobs/{job}/vertices/{operator}"),
            Self::Attempt { operator, subtask, attempt } => {
                format!("/jobs/{job}/vertices/{operator}/subtasks/{subtask}/attempts/{attempt}")
            }
            Self::SubtaskTimes(operator) => format!("/jobs/{job}/vertices/{operator}/subtasktimes"),
            Self::Backpressure(operator) => format!("/jobs/{job}/vertices/{operator}/backpressure"),
            Self::Rates(operator) => {
                format!("/jobs/{job}/vertices/{operator}/subtasks/metrics?get={INPUT_RATE},{OUTPUT_RATE}")
            }
            Self::Watermarks(operator) => format!("/jobs/{job}/vertices/{operator}/watermarks"),
            Self::Checkpoint(id) => format!("/jobs/{job}/checkpoints/details/{id}"),
            Self::Subtasks { checkpoint, operator } => {
                format!("/jobs/{job}/checkpoints/details/{checkpoint}/subtasks/{operator}")
            }
        }
    }

    /// The job's count of restarts, which no recording keeps.
    pub fn restarts_path(job: &str) -> String {
        format!("/jobs/{job}/metrics?get=numRestarts")
    }

    /// The path to ask for. The list of a JVM's metrics is longer than its answer, which names them again.
    pub fn request_path(&self, job: &str) -> String {
        let mut path = self.path(job);
        if let Self::ProcessMetrics(_) = self {
            path.push_str(PROCESS_METRICS);
            let of = |name| format!(",Status.JVM.GarbageCollector.{name}.Time");
            path.extend(COLLECTORS.map(|name| format!("{0}{0}MsPerSecond", of(name))));
        }
        path
    }

    /// `None` for a path that we keep but do not read.
    pub fn parse(path: &str) -> Option<Self> {
        if let Some(path) = path.strip_suffix(OF_A_SUSPECT) {
            return Some(Self::ProfileSource(path.to_owned()));
        }
        let segments: Vec<&str> = path.strip_prefix('/')?.split('/').collect();
        let asks_metrics = |query: &str| query.starts_with("metrics?get=");
        Some(match segments[..] {
            ["config"] => Self::Server,
            ["jobs", "overview"] => Self::Jobs,
            ["jobmanager", "config"] => Self::ClusterOptions,
            ["taskmanagers"] => Self::TaskManagers,
            ["jobmanager", query] if asks_metrics(query) => Self::ProcessMetrics(Process::JobManager),
            ["taskmanagers", id, query] if asks_metrics(query) => Self::ProcessMetrics(Process::TaskManager(id.into())),
            ["jobs", _, "jobmanager", "config"] => Self::ArchivedClusterOptions,
            ["jobs", _] => Self::Job,
            ["jobs", _, "config"] => Self::JobOptions,
            ["jobs", _, "exceptions"] => Self::Exceptions,
            ["jobs", _, "log-excerpt"] => Self::LogExcerpt,
            ["jobs", _, "profile"] => Self::Profile,
            ["jobs", _, "vertices", operator, "gauges"] => Self::Gauges(operator.into()),
            ["jobs", _, "checkpoints", "config"] => Self::CheckpointConfig,
            ["jobs", _, "checkpoints"] => Self::Checkpoints,
            ["jobs", _, "vertices", operator] => Self::Operator(operator.into()),
            ["jobs", _, "vertices", operator, "subtasks", subtask, "attempts", attempt] => Self::Attempt {
                operator: operator.into(),
                subtask: subtask.parse().ok()?,
                attempt: attempt.parse().ok()?,
            },
            ["jobs", _, "vertices", operator, "subtasktimes"] => Self::SubtaskTimes(operator.into()),
            ["jobs", _, "vertices", operator, "backpressure"] => Self::Backpressure(operator.into()),
            ["jobs", _, "vertices", operator, "watermarks"] => Self::Watermarks(operator.into()),
            ["jobs", _, "vertices", operator, "subtasks", query]
                if asks_metrics(query) && query.contains(INPUT_RATE) =>
            {
                Self::Rates(operator.into())
            }
            ["jobs", _, "checkpoints", "details", id] => Self::Checkpoint(id.parse().ok()?),
            ["jobs", _, "checkpoints", "details", id, "subtasks", operator] => {
                Self::Subtasks { checkpoint: id.parse().ok()?, operator: operator.into() }
            }
            _ => return None,
        })
    }

    /// The path that Flink was asked for, whether the user or the diagnosis wanted the answer.
    pub fn asked_path(path: &str) -> &str {
        path.strip_suffix(OF_A_SUSPECT).unwrap_or(path)
    }

    /// The job that a path belongs to, if any.
    pub fn job_of(path: &str) -> Option<&str> {
        path.strip_prefix("/jobs/")?.split('/').next().filter(|&id| id != "overview")
    }

    /// Asked for again and again, and each answer makes the one before it history.
    pub fn is_sampled(&self) -> bool {
        matches!(
            self,
            Self::Checkpoints
                | Self::TaskManagers
                | Self::ProcessMetrics(_)
                | Self::SubtaskTimes(_)
                | Self::Backpressure(_)
                | Self::Rates(_)
                | Self::Watermarks(_)
                | Self::Gauges(_)
                | Self::ProfileSource(_)
        )
    }

    pub fn checkpoint_id(&self) -> Option<i64> {
        match self {
            Self::Checkpoint(id) | Self::Subtasks { checkpoint: id, .. } => Some(*id),
            _ => None,
        }
    }
}

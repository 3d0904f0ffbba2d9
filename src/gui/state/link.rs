//! What a link leads to, and where a job's page then is.

use std::sync::Arc;

use crate::model::{CheckpointKey, Job, OperatorId, Process, SubtaskRef, TimeRange, Timestamp};

pub const THREAD_DUMP_HELP: &str =
    "Take a thread dump of its TaskManager. If that would stop it for over half a second, you are asked first.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Tab {
    #[default]
    Checkpoints,
    Summary,
    Heatmap,
    Graph,
    Exceptions,
    #[value(name = "taskmanagers")]
    TaskManagers,
    #[value(name = "jobmanager")]
    JobManager,
    Configuration,
}

impl Tab {
    pub const ALL: [Self; 8] = [
        Self::Checkpoints,
        Self::Summary,
        Self::Heatmap,
        Self::Graph,
        Self::Exceptions,
        Self::TaskManagers,
        Self::JobManager,
        Self::Configuration,
    ];

    pub fn shows_metrics(self) -> bool {
        matches!(self, Self::Graph | Self::TaskManagers | Self::JobManager)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// With one of its subtasks, or none.
    Operator(OperatorId, Option<u32>),
    Flame(OperatorId, Option<u32>),
    Process(Process),
    /// The log at that time, which the text describes.
    Log(Process, TimeRange, String),
    /// Of the subtask's thread, in the way that costs the cluster least.
    Stack(OperatorId, u32),
    /// The subtask's thread in a dump, wherever it runs now.
    Thread(OperatorId, u32),
    /// The JobManager's log lines about a failed checkpoint.
    Failure(CheckpointKey),
    /// The lines that were kept of the JobManager's log, about the error at that time.
    Excerpt(Timestamp),
    Exception(Timestamp),
    /// This and the next are the latest in the recording, also of a live job, and cost the cluster nothing.
    RecordedFlame(OperatorId, Option<u32>),
    RecordedThreads(Process),
}

impl Link {
    pub fn subtask(subtask: &SubtaskRef) -> Self {
        Self::Operator(subtask.operator.clone(), Some(subtask.index))
    }

    pub fn taskmanager(id: &Arc<str>) -> Self {
        Self::Process(Process::TaskManager(id.clone()))
    }

    /// For a name that stands for both sides of a comparison.
    pub fn is_in(&self, job: &Job) -> bool {
        if let Self::Operator(id, _) = self { job.operator(id).is_some() } else { true }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OperatorPane {
    #[default]
    Subtasks,
    OverTime,
    Schedule,
    Chain,
    Flame,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProcessPane {
    #[default]
    Metrics,
    Logs,
    Threads,
}

/// What the user has selected on a job's tabs. Going back restores it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    pub operator: Option<OperatorId>,
    pub subtask: Option<u32>,
    pub operator_pane: OperatorPane,
    pub taskmanager: Option<Arc<str>>,
    pub taskmanager_pane: ProcessPane,
    pub jobmanager_pane: ProcessPane,
}

impl Focus {
    /// Returns the tab that shows it, or `None` for a subtask whose TaskManager is unknown.
    pub fn turn_to(&mut self, target: &Link, job: &Job) -> Option<Tab> {
        let (process, pane) = match target {
            Link::Exception(_) => return Some(Tab::Exceptions),
            Link::Operator(id, subtask) | Link::Flame(id, subtask) | Link::RecordedFlame(id, subtask) => {
                let pane = if let Link::Operator(..) = target { OperatorPane::Subtasks } else { OperatorPane::Flame };
                (self.operator, self.subtask, self.operator_pane) = (Some(id.clone()), *subtask, pane);
                return Some(Tab::Graph);
            }
            Link::Process(process) => (process.clone(), ProcessPane::Metrics),
            Link::Log(process, ..) => (process.clone(), ProcessPane::Logs),
            Link::Failure(_) | Link::Excerpt(_) => (Process::JobManager, ProcessPane::Logs),
            Link::RecordedThreads(process) => (process.clone(), ProcessPane::Threads),
            Link::Stack(id, subtask) | Link::Thread(id, subtask) => {
                (Process::TaskManager(job.current_taskmanager(id, *subtask)?.clone()), ProcessPane::Threads)
            }
        };
        Some(match process {
            Process::JobManager => {
                self.jobmanager_pane = pane;
                Tab::JobManager
            }
            Process::TaskManager(id) => {
                (self.taskmanager, self.taskmanager_pane) = (Some(id), pane);
                Tab::TaskManagers
            }
        })
    }
}

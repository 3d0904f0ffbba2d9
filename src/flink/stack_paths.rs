//! Where flame graphs and thread dumps are. They cost the cluster work, and so are never polled.

use super::endpoint::process_path;
use crate::model::{FlameMode, OperatorId, Process};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlameSubject {
    pub operator: OperatorId,
    /// `None` is all of them.
    pub subtask: Option<u32>,
    pub mode: FlameMode,
}

impl FlameSubject {
    pub fn path(&self, job: &str) -> String {
        let kind = match self.mode {
            FlameMode::Mixed => "full",
            FlameMode::OnCpu => "on_cpu",
            FlameMode::OffCpu => "off_cpu",
        };
        let subtask = self.subtask.map(|index| format!("&subtaskindex={index}")).unwrap_or_default();
        format!("/jobs/{job}/vertices/{}/flamegraph?type={kind}{subtask}", self.operator)
    }

    /// Whatever id the job had then.
    pub fn is_at(&self, path: &str) -> bool {
        path.ends_with(self.path("").trim_start_matches("/jobs/"))
    }
}

pub fn thread_dump_path(process: &Process) -> String {
    format!("{}/thread-dump", process_path(process))
}

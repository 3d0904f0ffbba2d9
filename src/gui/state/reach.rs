//! What the links of a job can lead to, and how its TaskManagers are named in short.

use std::sync::Arc;

use super::Link;
use crate::flink::{Endpoint, FlameSubject, LogFile, thread_dump_path};
use crate::model::{FlameMode, Job, OperatorId, Process, SharedIdParts};
use crate::store::{self, Recording};

#[derive(Clone, Default)]
pub struct Reach {
    pub shared_id_parts: SharedIdParts,
    /// For a file: its job, and the paths of the logs, dumps and flame graphs in it. A cluster can be asked for any.
    pub in_file: Option<(Arc<Job>, Arc<Vec<String>>)>,
}

impl Reach {
    pub fn attached_paths(recording: &Recording) -> Result<Vec<String>, store::Error> {
        let is_stacks = |path: &str| path.contains("/thread-dump") || path.contains("/flamegraph?");
        let paths = recording.paths(|path| LogFile::is_attachment(path) || is_stacks(path))?;
        Ok(paths.iter().map(|path| Endpoint::asked_path(path).to_owned()).collect())
    }

    pub fn leads_somewhere(&self, link: &Link) -> bool {
        let Some((job, paths)) = &self.in_file else { return true };
        let has_log = |process: &Process| paths.iter().any(|path| LogFile::attached(process, path).is_some());
        let has_dump = |id: &OperatorId, index: u32| {
            let taskmanager = job.current_taskmanager(id, index).cloned().map(Process::TaskManager);
            taskmanager.is_some_and(|process| paths.contains(&thread_dump_path(&process)))
        };
        let has_flame = |id: &OperatorId, subtask: Option<u32>| {
            let subject = |mode| FlameSubject { operator: id.clone(), subtask, mode };
            [FlameMode::Mixed, FlameMode::OnCpu, FlameMode::OffCpu]
                .into_iter()
                .any(|mode| paths.iter().any(|path| subject(mode).is_at(path)))
        };
        match link {
            Link::Log(process, ..) => has_log(process),
            Link::Failure(_) => has_log(&Process::JobManager),
            Link::Thread(id, index) => has_dump(id, *index),
            Link::Stack(id, index) => has_dump(id, *index) || has_flame(id, Some(*index)),
            Link::Flame(id, subtask) | Link::RecordedFlame(id, subtask) => has_flame(id, *subtask),
            Link::RecordedThreads(process) => paths.contains(&thread_dump_path(process)),
            Link::Operator(..) | Link::Process(_) | Link::Excerpt(_) | Link::Exception(_) => true,
        }
    }
}

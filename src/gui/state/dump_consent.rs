//! What a thread dump costs, in words. The user is asked before one that would stop the JVM for long.

use crate::analysis::dump_pause::{Heap, has_subtask_flame_graphs};
use crate::model::{Job, Process};

/// "for about 1.2 s"
fn how_long(heap: Heap) -> String {
    let seconds = heap.dump_pause().unwrap_or_default().0 as f64 / 1e3;
    match heap {
        Heap::InUse(_) => format!("for about {seconds:.1} s"),
        Heap::AtMost(_) => format!("for up to {seconds:.1} s"),
        Heap::Unknown => "for an unknown time".to_owned(),
    }
}

pub fn describe_cost(process: &Process, job: &Job) -> String {
    format!("It pauses the JVM {}, so it is taken only when you ask.", how_long(Heap::of(process, job)))
}

/// And its explanation.
pub fn question(process: &Process, job: &Job) -> (String, String) {
    let heap = Heap::of(process, job);
    let size = match heap {
        Heap::InUse(bytes) => format!("which has {bytes} in use"),
        Heap::AtMost(bytes) => format!("which can hold {bytes}"),
        Heap::Unknown => "whose size Flink has not reported".to_owned(),
    };
    let instead = match process {
        Process::JobManager => "",
        _ if has_subtask_flame_graphs(job) => {
            "\nA flame graph, in the Graph tab, shows a task's stack with no such pause."
        }
        _ => "\nA flame graph has no such pause. It needs rest.flamegraph.enabled: true.",
    };
    let text = format!(
        "A thread dump stops every thread while the JVM walks its heap, {size}. \
         Records and checkpoints wait, and a long pause can miss heartbeats and restart the job.{instead}"
    );
    (format!("Pause {} {}?", process.name(), how_long(heap)), text)
}

//! The demo's recordings hold all that the window's links lead to.

use std::iter::once;
use std::sync::Arc;

use barrierscope::analysis::threads::subtask_of;
use barrierscope::flink::FlameSubject;
use barrierscope::gui::Opening;
use barrierscope::model::{CheckpointStatus, Flame, FlameMode, Process};
use barrierscope::store::{Progress, Recording};
use barrierscope::watch::Inspector;
use tokio::sync::Mutex;

use crate::support::test_file;
use crate::support::window::Window;

fn recordings() -> [Recording; 3] {
    ["hot-key", "orders-aligned", "orders-unaligned"].map(|name| {
        Recording::from_bytes(&std::fs::read(test_file(&format!("../assets/demo/{name}.barrierscope"))).unwrap())
            .unwrap()
    })
}

fn inspectors() -> [Inspector; 3] {
    recordings().map(|recording| Inspector {
        client: None,
        job: Arc::new(recording.job()),
        recording: Arc::new(Mutex::new(recording)),
    })
}

#[tokio::test]
async fn every_operator_and_subtask_has_its_flame_graphs_and_every_subtask_its_thread() {
    for inspector in inspectors() {
        assert!(inspector.job.operators.len() >= 4);
        for operator in &inspector.job.operators {
            for subtask in once(None).chain((0..operator.parallelism).map(Some)) {
                for mode in [FlameMode::Mixed, FlameMode::OnCpu, FlameMode::OffCpu] {
                    let subject = FlameSubject { operator: operator.id.clone(), subtask, mode };
                    let Flame::Sampled(graph) = inspector.clone().flame(subject.clone()).await.unwrap().value else {
                        panic!("{subject:?} was not sampled");
                    };
                    assert!(graph.levels.len() > 1 || mode != FlameMode::Mixed, "{subject:?}");
                }
                let Some(index) = subtask else { continue };
                let process =
                    Process::TaskManager(inspector.job.current_taskmanager(&operator.id, index).unwrap().clone());
                let threads = inspector.clone().threads(process, 0).await.unwrap().value;
                assert!(threads.iter().any(|thread| subtask_of(thread, operator) == subtask));
            }
        }
    }
}

#[tokio::test]
async fn every_process_has_a_dump_and_logged_something_during_each_checkpoint() {
    for inspector in inspectors() {
        let job = &inspector.job;
        let completed: Vec<_> = job.checkpoints.iter().filter(|c| c.status == CheckpointStatus::Completed).collect();
        assert!(completed.len() >= 18);
        for process in once(Process::JobManager).chain(job.taskmanager_ids().into_iter().map(Process::TaskManager)) {
            assert!(!inspector.clone().threads(process.clone(), 0).await.unwrap().value.is_empty());
            let file = inspector.clone().log_files(process.clone()).await.unwrap().remove(0);
            let log = inspector.clone().log(process.clone(), file, Progress::default()).await.unwrap();
            for checkpoint in &completed {
                let lines = log.lines_during(&(checkpoint.key.triggered_at..=checkpoint.ended_at()));
                assert!(!lines.is_empty(), "{} during checkpoint {}", process.name(), checkpoint.key.id);
            }
        }
    }
}

#[test]
fn the_recordings_name_no_folder_of_the_machine_that_made_them() {
    for recording in recordings() {
        for packed in recording.answers(|_| true, usize::MAX).unwrap() {
            let answer = packed.unpack().unwrap();
            assert!(!answer.body.contains("flink-lab") && !answer.body.contains("tests/lab"), "{}", answer.path);
        }
    }
}

#[test]
fn the_hot_subtask_leads_to_its_code_and_its_log() {
    let mut window = Window::launch(Opening::Demo);
    window.wait_for("Data skew: check-fraud subtask 4");
    for (link, found) in [
        ("Its flame graph", "Sampled until "),
        ("Its thread in a dump", " threads at "),
        ("Log during all of it", "Marked: the "),
    ] {
        window.click("Checkpoints");
        window.wait_for("Bar of check-fraud 4");
        window.hover("Bar of check-fraud 4");
        window.node("Bar of check-fraud 4").click_secondary();
        window.settle();
        window.click(link);
        window.wait_for(found);
    }
}

#[test]
fn the_comparison_shows_the_forecast_beside_what_happened() {
    let mut window = Window::launch(Opening::Demo);
    window.wait_for("Checkpoint 22");
    window.click("Before and after");
    window.wait_for("After · checkpoint");
    window.wait_for("Better: checkpoints finish 8.6× faster");
    assert!(window.shows("Duration: 782 ms, within the forecast of "));
    assert!(window.shows("Unaligned checkpoints:  off  →  on"));
}

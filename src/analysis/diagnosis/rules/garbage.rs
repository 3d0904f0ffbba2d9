//! A JVM that spends most of its time in garbage collection. That stops all its threads, so it looks like any other fault.

use super::prelude::*;
use crate::model::{ChargeKind, Process, percent};

const COLLECTING_FROM: f64 = 0.5;

pub fn find(evidence: &Evidence<'_>) -> Option<Candidate> {
    let collecting: Vec<_> = evidence.collectors().filter(|&(.., share)| share >= COLLECTING_FROM).collect();
    let &(process, sample, share) = collecting.iter().max_by(|a, b| a.2.total_cmp(&b.2))?;
    let is_collecting = |id: &str| collecting.iter().any(|(process, ..)| process.name() == id);
    let (fault, name, place) = match process {
        Process::TaskManager(id) => (Fault::GarbageCollection, id.to_string(), Place::taskmanager(id)),
        Process::JobManager => (Fault::JobManagerCollects, "the JobManager".to_owned(), Place::default()),
    };
    let own = evidence.charges.only(|charge| match process {
        // Whoever waits for a barrier or a buffer from it is charged that wait.
        Process::TaskManager(_) => {
            charge.kind == ChargeKind::Queue || charge.subtask.taskmanager.as_deref().is_some_and(is_collecting)
        }
        Process::JobManager => match charge.kind {
            ChargeKind::Queue => evidence.job.operator(&charge.subtask.operator).is_some_and(|o| o.is_source()),
            kind => kind == ChargeKind::Untimed,
        },
    });
    let time = percent(share as f32);
    let candidate = Candidate::new(fault, format!("{name} spends {time} of its time in garbage collection"))
        .at(place)
        .because(match sample.heap_used.zip(sample.heap_max) {
            Some((used, most)) => {
                format!("Its heap holds {used} of {most}, and all its threads stop for each collection.")
            }
            None => "All its threads stop for each collection.".to_owned(),
        })
        .also((collecting.len() > 1).then(|| format!("In all, {} of the job's processes do so.", collecting.len())));
    Some(if let Some(standstill) = evidence.standstill() {
        candidate.because(format!("It {}.", standstill.effect)).explaining_the_stalls(evidence)
    } else if !evidence.slow.is_empty() && evidence.is_worth_naming(own.cost()) {
        candidate.because(format!("It {}.", evidence.holds_up(own.checkpoints()))).explaining(&own)
    } else {
        candidate
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    #[test]
    fn a_taskmanager_that_only_collects_is_not_healthy_however_quick_the_checkpoints_are() {
        let job = || JobBuilder::new().calm(12).load(JOIN, 0.3, 0.0);
        let first = job().collects("tm-2", 0.97).first();
        assert!(first.severity == Severity::Warning && first.summary.contains("tm-2 spends 97%"), "{first:?}");
        for calm in
            [job().collects("tm-2", 0.04), job().collects("tm-2", 0.97).calm(6), job().collects("tm-gone", 0.97)]
        {
            assert_eq!(calm.diagnose().verdict, Verdict::Healthy);
        }
    }

    #[test]
    fn late_sources_are_its_doing_and_not_the_jobmanagers() {
        let late = JobBuilder::new().checkpoints(10, |_, row| row.at(SOURCE).wait(4 * MINUTE)).load(SOURCE, 0.1, 0.0);
        let diagnosis = late.collects("tm-1", 0.97).diagnose();
        assert_eq!(diagnosis.findings[0].place.taskmanager.as_deref(), Some("tm-1"));
        assert!(diagnosis.findings.iter().all(|finding| finding.kind != Kind::SlowCoordinator));
    }
}

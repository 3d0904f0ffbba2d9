//! Decides when to read metrics, which Flink does not keep at all.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::flink::Endpoint;
use crate::model::{Job, Millis, Process, Timestamp};

/// The JobManager gathers metrics this often.
const SHORTEST_PERIOD: Millis = Millis(10_000);
/// Busy and backpressure ratios average over a minute.
const OPERATOR_PERIOD: Millis = Millis(30_000);
const SETTINGS_PERIOD: Millis = Millis(300_000);
/// A larger job is sampled less often, so that each kind of sample costs at most two requests a second.
const PER_REQUEST: Millis = Millis(500);
const REQUESTS_PER_OPERATOR: u64 = 4;
const PER_SUBTASK: Millis = Millis(30);
/// What was refused is asked for again only after this many periods.
const PERIODS_AFTER_REFUSAL: u64 = 10;

#[derive(Default)]
pub struct SampleSchedule {
    /// On the JobManager's clock, with whether it was refused.
    asked_at: HashMap<Endpoint, (Timestamp, bool)>,
}

impl SampleSchedule {
    /// The longest overdue first. `is_looked_at` says that someone has the operators' metrics on screen.
    pub fn due(&mut self, job: &Job, is_looked_at: bool) -> Vec<Endpoint> {
        let mut periods = periods(job, is_looked_at);
        let wanted: HashSet<&Endpoint> = periods.iter().map(|(endpoint, _)| endpoint).collect();
        self.asked_at.retain(|endpoint, _| wanted.contains(endpoint));
        periods.retain(|(endpoint, period)| {
            self.asked_at.get(endpoint).is_none_or(|&(at, was_refused)| {
                let retry_ms = period.0.min(SETTINGS_PERIOD.0) * PERIODS_AFTER_REFUSAL;
                job.as_of.0.abs_diff(at.0) >= if was_refused { retry_ms } else { period.0 }
            })
        });
        periods.sort_by_key(|(endpoint, _)| self.asked_at.get(endpoint).map(|&(at, _)| at));
        periods.into_iter().map(|(endpoint, _)| endpoint).collect()
    }

    pub fn note(&mut self, asked: &[Endpoint], refused: &HashSet<Endpoint>, at: Timestamp) {
        self.asked_at.extend(asked.iter().map(|endpoint| (endpoint.clone(), (at, refused.contains(endpoint)))));
    }

    /// Tasks have started, ended or moved.
    pub fn note_deployment(&mut self) {
        self.asked_at.retain(|endpoint, _| !matches!(endpoint, Endpoint::SubtaskTimes(_) | Endpoint::TaskManagers));
    }
}

/// The TaskManagers that run it, and the JobManager.
pub fn processes_of(job: &Job) -> Vec<Process> {
    let subtasks = job.load.values().flat_map(|load| &load.subtasks);
    let running_on: BTreeSet<&Arc<str>> = subtasks.filter_map(|subtask| subtask.taskmanager.as_ref()).collect();
    running_on.into_iter().cloned().map(Process::TaskManager).chain([Process::JobManager]).collect()
}

fn periods(job: &Job, is_looked_at: bool) -> Vec<(Endpoint, Millis)> {
    let once = job.operators.iter().map(|operator| (Endpoint::SubtaskTimes(operator.id.clone()), Millis(u64::MAX)));
    if job.state.has_ended() {
        return once.collect();
    }
    let subtasks = || job.load.values().flat_map(|load| &load.subtasks);
    let processes = processes_of(job);
    let process_period = Millis(PER_REQUEST.0 * processes.len() as u64).max(SHORTEST_PERIOD);

    let operator_period = Millis(PER_REQUEST.0 * REQUESTS_PER_OPERATOR * job.operators.len() as u64)
        .max(Millis(PER_SUBTASK.0 * subtasks().count() as u64))
        .max(if is_looked_at { SHORTEST_PERIOD } else { OPERATOR_PERIOD });
    let of_operators = job.operators.iter().filter(|_| job.state.is_running()).flat_map(|operator| {
        let watermarks = (!operator.inputs.is_empty()).then(|| Endpoint::Watermarks(operator.id.clone()));
        [Endpoint::Operator, Endpoint::Backpressure, Endpoint::Rates]
            .map(|of| of(operator.id.clone()))
            .into_iter()
            .chain(watermarks)
    });

    let settings = [Endpoint::TaskManagers, Endpoint::CheckpointConfig].map(|endpoint| (endpoint, SETTINGS_PERIOD));
    (settings.into_iter())
        .chain(processes.into_iter().map(|process| (Endpoint::ProcessMetrics(process), process_period)))
        .chain(of_operators.map(|endpoint| (endpoint, operator_period)))
        .chain(once)
        .collect()
}

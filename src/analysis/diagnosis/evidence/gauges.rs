//! What mailboxes, timers, collectors and sources' backlogs say about the trouble.

use std::sync::Arc;

use super::load::{METRIC_LAG, METRIC_PERIOD, is_current};
use super::{Charges, Evidence};
use crate::model::{Gauges, Millis, Process, ProcessSample, thousands};

/// A source that is less far behind is keeping up.
const NOTABLE_BACKLOG_SECONDS: f64 = 10.0;
const NOTABLE_REPLAY: Millis = Millis(60_000);

impl<'a> Evidence<'a> {
    pub fn gauges(&self, operator: &str) -> Option<&'a Gauges> {
        self.job.gauges.get(operator).map(|gauges| &**gauges).filter(|gauges| is_current(self.job, gauges.read_at))
    }

    /// Only if they cover the whole of one of these waits' ends, and so can rule a cause out.
    pub fn gauges_covering(&self, operator: &str, waits: &Charges<'_>) -> Option<&'a Gauges> {
        let ages = |gauges: &'a Gauges| {
            let ended = waits.by_checkpoint().filter(|(checkpoint, _)| checkpoint.is_completed_checkpoint());
            ended.map(|(checkpoint, _)| gauges.read_at.since(checkpoint.ended_at()))
        };
        let is_covered = |age: Millis| (METRIC_LAG..METRIC_PERIOD.saturating_sub(METRIC_LAG)).contains(&age);
        self.gauges(operator).filter(|&gauges| ages(gauges).any(is_covered))
    }

    /// For how long the operator's thread was out of reach, if that accounts for these waits.
    pub fn time_out_of_reach(&self, operator: &str, waits: &Charges<'_>) -> Option<Millis> {
        let wait = Some(waits.usual_time()).filter(|&wait| wait > Millis::ZERO)?;
        self.gauges(operator)?.mailbox_latency.filter(|latency| latency.0 >= wait.0 / 2)
    }

    /// The JobManager and the TaskManagers that run the job, with their share of time in garbage collection.
    pub fn collectors(&self) -> impl Iterator<Item = (&'a Process, &'a ProcessSample, f64)> {
        let job = self.job;
        let runs_the_job = move |id: &Arc<str>| {
            job.load.values().flat_map(|load| &load.subtasks).any(|subtask| subtask.taskmanager.as_ref() == Some(id))
        };
        job.machines.latest.iter().filter_map(move |(process, sample)| {
            let share = sample.gc_share.filter(|&share| share >= super::NOTABLE_COLLECTING)?;
            let is_of_now = job.machines.sampled_at.get(process).is_some_and(|&at| is_current(job, at));
            let is_involved = if let Process::TaskManager(id) = process { runs_the_job(id) } else { true };
            (is_of_now && is_involved).then_some((process, sample, share))
        })
    }

    /// Each source that reports one, with how many records it has yet to read, if that is many.
    pub fn backlogs(&self) -> impl Iterator<Item = (&'a str, u64)> {
        self.job.operators.iter().filter(|operator| operator.is_source()).filter_map(|source| {
            let gauges = self.gauges(&source.id)?;
            let least = gauges.source_records_per_second.unwrap_or(0.0).max(1.0) * NOTABLE_BACKLOG_SECONDS;
            gauges.pending_records.filter(|&pending| pending as f64 >= least).map(|pending| (&*source.id, pending))
        })
    }

    /// What is at stake: how far the sources are behind, and what a restart would have to read again.
    pub fn stakes(&self) -> Option<String> {
        let behind = self.backlogs().max_by_key(|&(_, pending)| pending);
        let behind =
            behind.map(|(id, pending)| format!("{} is {} records behind.", self.label(id), thousands(pending)));
        let unsaved = self.last_completed().map(|last| self.now.since(last.key.triggered_at));
        let is_notable =
            |&unsaved: &Millis| behind.is_some() || unsaved > self.interval.unwrap_or_default().max(NOTABLE_REPLAY);
        let replay = unsaved.filter(is_notable).map(|unsaved| {
            let sources = self.job.operators.iter().filter(|operator| operator.is_source());
            let rate: Option<f64> = sources.map(|source| self.gauges(&source.id)?.source_records_per_second).sum();
            let records = rate.map(|rate| rate * unsaved.0 as f64 / 1e3).filter(|&records| records >= 1.0);
            let records = records.map(|records| format!(", about {} records at the present rate", roughly(records)));
            format!("A restart now would replay {unsaved} of work{}.", records.unwrap_or_default())
        });
        let sentences: Vec<String> = behind.into_iter().chain(replay).collect();
        (self.is_running() && !sentences.is_empty()).then(|| sentences.join(" "))
    }
}

/// To two significant digits.
fn roughly(number: f64) -> String {
    let unit = 10_f64.powf((number.log10().floor() - 1.0).max(0.0));
    thousands(((number / unit).round() * unit) as u64)
}

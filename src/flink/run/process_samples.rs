use std::collections::{BTreeMap, VecDeque};

use crate::model::{Machines, Millis, Process, ProcessSample, Timestamp};

/// The JobManager's figures are up to ten seconds old, which would distort a rate over less time.
const GC_SPAN: Millis = Millis(60_000);

/// The latest sample of each JVM.
#[derive(Debug, Default)]
pub struct ProcessSamples {
    pub machines: Machines,
    /// Before Flink 1.19 there is only a running total of the time in garbage collection. Oldest first.
    gc_totals: BTreeMap<Process, VecDeque<(Timestamp, Millis)>>,
}

impl ProcessSamples {
    pub fn absorb(&mut self, process: Process, sample: Option<ProcessSample>, at: Timestamp) {
        let Some(mut sample) = sample else {
            self.machines.latest.remove(&process);
            return;
        };
        if let (None, Some(total)) = (sample.gc_share, sample.gc_time) {
            let totals = self.gc_totals.entry(process.clone()).or_default();
            totals.push_back((at, total));
            while totals.get(1).is_some_and(|&(next_at, _)| at.since(next_at) >= GC_SPAN) {
                totals.pop_front();
            }
            let earlier = totals.front().filter(|&&(then, _)| at.since(then) >= GC_SPAN);
            sample.gc_share =
                earlier.map(|&(then, was)| (total.saturating_sub(was).0 as f64 / at.since(then).0 as f64).min(1.0));
        }
        self.machines.sampled_at.insert(process.clone(), at);
        self.machines.latest.insert(process, sample);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_flinks_running_total_gives_a_share_after_a_minute() {
        let mut samples = ProcessSamples::default();
        let shares = [0, 30, 60, 90, 120].map(|seconds: u64| {
            let gc_time = Some(Millis(seconds.saturating_sub(60) * 900));
            samples.absorb(
                Process::JobManager,
                Some(ProcessSample { gc_time, ..ProcessSample::default() }),
                Timestamp(seconds as i64 * 1_000),
            );
            samples.machines.latest[&Process::JobManager].gc_share
        });
        assert_eq!(shares, [None, None, Some(0.0), Some(0.45), Some(0.9)]);
    }
}

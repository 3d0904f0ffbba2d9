use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use crate::model::{JobException, Timestamp};

/// Every exception that was seen in a run. Flink itself keeps only the last 16.
#[derive(Debug, Default)]
pub struct ExceptionHistory {
    oldest_first: Vec<JobException>,
    newest_first: OnceLock<Arc<[JobException]>>,
}

impl ExceptionHistory {
    /// `latest` is newest first. The work does not grow with the history, as a restart loop's file has thousands of these.
    pub fn absorb(&mut self, mut latest: Vec<JobException>) {
        let times: HashSet<Timestamp> = latest.iter().map(|exception| exception.at).collect();
        for exception in &mut latest {
            // A job in a loop throws the same trace thousands of times.
            let mut recent = self.oldest_first.iter().rev().take(times.len());
            if let Some(twin) = recent.find(|known| known.trace == exception.trace) {
                exception.trace = twin.trace.clone();
            }
        }
        let Some(&earliest) = times.iter().min() else { return };
        let mut overlap = self.oldest_first.split_off(self.oldest_first.partition_point(|known| known.at < earliest));
        overlap.retain(|known| !times.contains(&known.at));
        overlap.extend(latest.into_iter().rev());
        overlap.sort_by_key(|exception| exception.at);
        self.oldest_first.append(&mut overlap);
        self.newest_first.take();
    }

    pub fn forget_all_but(&mut self, newest: usize) {
        if self.oldest_first.len() > newest {
            self.oldest_first.drain(..self.oldest_first.len() - newest);
            self.newest_first.take();
        }
    }

    pub fn newest_first(&self) -> Arc<[JobException]> {
        self.newest_first.get_or_init(|| self.oldest_first.iter().rev().cloned().collect()).clone()
    }
}

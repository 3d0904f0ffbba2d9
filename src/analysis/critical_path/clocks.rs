use std::collections::BTreeMap;
use std::sync::Arc;

use super::flow::{At, Flow, is_delay_clamped};
use crate::model::{ClockSkew, Millis};

/// The TaskManagers whose start delays cannot be true, each with the least skew that explains them.
pub fn skewed_clocks(flow: &Flow<'_>) -> Vec<ClockSkew> {
    let mut bounds: BTreeMap<(&Arc<str>, bool), Millis> = BTreeMap::new();
    for at in flow.all() {
        let subtask = flow.subtask(at);
        let (Some(taskmanager), Some(report)) = (&subtask.taskmanager, subtask.acknowledgement()) else { continue };
        let skew = match report.breakdown.clock_ahead {
            Some(ahead) => Some((true, ahead)),
            None => behind(flow, at).filter(|_| is_delay_clamped(report)).map(|behind| (false, behind)),
        };
        if let Some((is_ahead, at_least)) = skew {
            let bound = bounds.entry((taskmanager, is_ahead)).or_default();
            *bound = at_least.max(*bound);
        }
    }
    let skew = |((taskmanager, is_ahead), at_least): ((&Arc<str>, bool), Millis)| ClockSkew {
        taskmanager: taskmanager.clone(),
        is_ahead,
        at_least,
    };
    bounds.into_iter().map(skew).collect()
}

/// A start delay of zero is too little by at least the time at which the first barrier was sent.
fn behind(flow: &Flow<'_>, at: At) -> Option<Millis> {
    let waited_ms = flow.times(at)?.first_barrier;
    Some(Millis(flow.sent_to(at).earliest.min(waited_ms))).filter(|&behind| behind > Millis::ZERO)
}

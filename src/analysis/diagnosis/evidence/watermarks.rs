//! Which source holds an operator's watermark back.

use super::Evidence;
use crate::model::{Millis, Operator, Timestamp};

/// Partitions are always somewhat out of step.
const LEAST_LAG: Millis = Millis(30_000);

/// A source subtask or split whose watermark is far behind its peers', and which the operator waits for.
pub struct Laggard {
    /// "Source: orders subtask 3", "Split orders-3 of Source: orders"
    pub name: String,
    /// `None` if it has never had a watermark.
    pub behind: Option<Millis>,
}

impl<'a> Evidence<'a> {
    /// `span` is how long the operator's state has been seen to grow.
    pub fn watermark_laggard(&self, operator: &Operator, span: Millis) -> Option<Laggard> {
        let load = self.job.load.get(&operator.id)?;
        let own = match load.lacks_watermarks {
            true => None,
            false => Some(load.subtasks.iter().filter_map(|subtask| subtask.watermark).min()?),
        };
        let mut parts: Vec<(String, Option<Timestamp>)> = Vec::new();
        for source in self.sources_of(operator) {
            let (Some(gauges), label) = (self.gauges(&source.id), self.label(&source.id)) else { continue };
            // Where watermarks are assigned further on, no split has one.
            if gauges.split_watermarks.values().any(Option::is_some) {
                parts.extend(gauges.split_watermarks.iter().map(|(id, &at)| (format!("Split {id} of {label}"), at)));
            }
            parts.extend(gauges.subtask_watermarks.iter().map(|(n, &at)| (format!("{label} subtask {n}"), at)));
        }
        let newest = parts.iter().filter_map(|&(_, at)| at).max()?;
        // One that is marked as idle stays behind, and holds nothing back.
        let (name, at) = parts
            .into_iter()
            .filter(|&(_, at)| at <= own)
            .reduce(|best, next| if next.1 > best.1 { next } else { best })?;
        let is_far_behind = own.is_none_or(|own| newest.since(own) >= LEAST_LAG.max(Millis(span.0 / 2)));
        let is_waited_for = own.is_none_or(|own| at.is_some_and(|at| own.since(at) < LEAST_LAG));
        (is_far_behind && is_waited_for).then(|| Laggard { name, behind: at.map(|at| newest.since(at)) })
    }

    pub fn sources_of(&self, operator: &Operator) -> Vec<&'a Operator> {
        let mut wanted: Vec<&str> = vec![&operator.id];
        let mut sources: Vec<&Operator> = Vec::new();
        for each in self.job.operators.iter().rev() {
            if wanted.contains(&&*each.id) {
                wanted.extend(each.inputs.iter().map(|input| &*input.from));
                sources.extend(each.is_source().then_some(&**each));
            }
        }
        sources
    }
}

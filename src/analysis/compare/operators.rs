use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use super::{Measure, measures};
use crate::model::{Job, Operator};

/// Positions in the two jobs' operators.
pub type Pair = [Option<usize>; 2];

#[derive(Clone, Debug, PartialEq)]
pub struct OperatorChange {
    /// At least one is there.
    pub operators: [Option<Arc<Operator>>; 2],
    /// Duration first.
    pub measures: Vec<Measure>,
}

impl OperatorChange {
    pub fn operator(&self) -> Option<&Arc<Operator>> {
        self.operators.iter().flatten().next()
    }
}

pub fn changes(jobs: [&Job; 2], pairs: &[Pair]) -> Vec<OperatorChange> {
    let change = |pair: &Pair| {
        let operators = [0, 1].map(|side| pair[side].map(|n| jobs[side].operators[n].clone()));
        OperatorChange {
            measures: measures::of_operators(jobs, operators.each_ref().map(|operator| Some(&*operator.as_ref()?.id))),
            operators,
        }
    };
    let mut changes: Vec<OperatorChange> = pairs.par_iter().map(change).collect();
    changes.sort_by_key(|change| {
        Reverse(change.measures.first().and_then(|duration| Some(duration.medians[0]?.abs_diff(duration.medians[1]?))))
    });
    changes
}

/// In the order of `before`, and then the rest of `after`.
pub fn match_operators([before, after]: [&[Arc<Operator>]; 2]) -> Vec<Pair> {
    // Generated ids come from the graph's shape, so an id alone can pair two different operators. It is tried last.
    type Key = fn(&Operator) -> (&str, String);
    let keys: [Key; 3] = [
        |o| (&o.id, without_counters(o.name.full())),
        |o| ("", without_counters(o.name.full())),
        |o| (&o.id, String::new()),
    ];
    let mut partners: Vec<Option<usize>> = vec![None; before.len()];
    let mut taken = vec![false; after.len()];
    for key in keys {
        let mut free: HashMap<(&str, String), Vec<usize>> = HashMap::new();
        for (n, operator) in after.iter().enumerate().rev().filter(|&(n, _)| !taken[n]) {
            free.entry(key(operator)).or_default().push(n);
        }
        for (operator, partner) in before.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = free.get_mut(&key(operator)).and_then(Vec::pop).inspect(|&n| taken[n] = true);
        }
    }
    let added = (0..after.len()).filter(|&n| !taken[n]).map(|n| [None, Some(n)]);
    partners.into_iter().enumerate().map(|(n, partner)| [Some(n), partner]).chain(added).collect()
}

/// Flink SQL numbers its nodes, as in "Calc[7]", from a counter that runs on between submissions.
pub fn without_counters(name: &str) -> String {
    let mut parts = name.split('[');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |kept, part| match part.split_once(']') {
        Some((counter, rest)) if counter.parse::<u64>().is_ok() => kept + rest,
        _ => kept + "[" + part,
    })
}

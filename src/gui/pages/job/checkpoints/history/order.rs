//! Which checkpoints the history lists, and in what order. Plain data, apart from painting.

use crate::analysis::diagnosis::TroubleTest;
use crate::analysis::events::{Event, Gap, events, gaps};
use crate::analysis::metric::Metric;
use crate::gui::kit::widgets::table::Sort;
use crate::model::{Checkpoint, CheckpointKey, CheckpointStatus, Job, Millis};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortKey {
    Id,
    Status,
    Kind,
    Triggered,
    Acknowledged,
    Metric(Metric),
}

#[derive(Clone, PartialEq)]
pub struct Query {
    pub sort: Sort<SortKey>,
    pub filter: String,
}

#[derive(Clone, PartialEq)]
pub enum Line {
    Checkpoint(CheckpointKey),
    /// With how many others there were between the same two checkpoints.
    Event(Box<Event>, usize),
    Gap(Box<Gap>),
}

impl Line {
    pub fn key(&self) -> Option<CheckpointKey> {
        if let Self::Checkpoint(key) = self { Some(*key) } else { None }
    }
}

#[derive(Default)]
pub struct Order {
    pub lines: Vec<Line>,
    pub checkpoints: usize,
    pub most_subtasks: u32,
    pub highest_id: i64,
    pub trouble: TroubleTest,
}

impl Order {
    pub fn new(job: &Job, query: &Query) -> Self {
        let trouble = TroubleTest::of(job);
        let is_slow = |c: &Checkpoint| c.status == CheckpointStatus::Completed && trouble.is_troubled(c);
        let filter = query.filter.to_lowercase().replace("> ", ">").replace("< ", "<");
        let terms: Vec<&str> = filter.split_whitespace().collect();
        let newest_first = job.checkpoints.iter().map(|checkpoint| &**checkpoint).enumerate().rev();
        let mut listed: Vec<(usize, &Checkpoint)> = newest_first
            .filter(|(_, c)| terms.iter().all(|term| matches(c, term, job) || (*term == "slow" && is_slow(c))))
            .collect();
        listed.sort_by_cached_key(|&(position, checkpoint)| {
            let value = sort_value(position, checkpoint, query.sort.key, job);
            (value.is_none(), value.map(|value| if query.sort.descending { -value } else { value }))
        });
        let mut lines: Vec<(Place, Line)> = listed.iter().map(|&(n, c)| ((n, 2), Line::Checkpoint(c.key))).collect();
        // In any other order, or with some left out, there is no "between".
        if query.sort.key == SortKey::Triggered && terms.is_empty() {
            lines.extend(in_between(job));
            lines.sort_by(|(a, _), (b, _)| if query.sort.descending { b.cmp(a) } else { a.cmp(b) });
        }
        Self {
            most_subtasks: listed.iter().map(|(_, checkpoint)| checkpoint.subtasks).max().unwrap_or(0),
            highest_id: listed.iter().map(|(_, checkpoint)| checkpoint.key.id).max().unwrap_or(0),
            checkpoints: listed.len(),
            trouble,
            lines: lines.into_iter().map(|(_, line)| line).collect(),
        }
    }
}

/// The position of a checkpoint, and the order among it and what lies just before it.
type Place = (usize, u8);

fn in_between(job: &Job) -> Vec<(Place, Line)> {
    let position = |event: &Event| job.checkpoints_before(event.at);
    let events = events(job);
    let foremost = events.chunk_by(|a, b| position(a) == position(b)).filter_map(|together| {
        let event = together.iter().max_by_key(|event| event.is_change)?;
        Some(((position(event), 1), Line::Event(Box::new(event.clone()), together.len() - 1)))
    });
    let gap = |gap: Gap| ((job.checkpoints_before(*gap.between.end()), 0), Line::Gap(Box::new(gap)));
    foremost.chain(gaps(job).into_iter().map(gap)).collect()
}

fn sort_value(position: usize, checkpoint: &Checkpoint, key: SortKey, job: &Job) -> Option<i128> {
    Some(match key {
        SortKey::Id => checkpoint.key.id.into(),
        SortKey::Status => checkpoint.status as i128,
        SortKey::Kind => checkpoint.kind as i128,
        SortKey::Triggered => position as i128,
        SortKey::Acknowledged => checkpoint.acknowledged.into(),
        SortKey::Metric(Metric::Duration) => checkpoint.elapsed(job.as_of)?.0.into(),
        SortKey::Metric(metric) => metric.of_checkpoint(checkpoint)?.into(),
    })
}

/// A number is an id, ">2s" and "<500ms" bound the duration, and a word matches the status, type or failure.
fn matches(checkpoint: &Checkpoint, term: &str, job: &Job) -> bool {
    let bound = |sign: char| {
        let duration: jiff::SignedDuration = term.strip_prefix(sign)?.parse().ok()?;
        Some(Millis(duration.as_millis().try_into().ok()?))
    };
    let elapsed = checkpoint.elapsed(job.as_of);
    if let Ok(id) = term.trim_start_matches('#').parse::<i64>() {
        checkpoint.key.id == id
    } else if let Some(least) = bound('>') {
        elapsed.is_some_and(|elapsed| elapsed > least)
    } else if let Some(most) = bound('<') {
        elapsed.is_some_and(|elapsed| elapsed < most)
    } else {
        let texts = [
            checkpoint.status.label(),
            checkpoint.kind.label(),
            checkpoint.failure_message.as_deref().unwrap_or_default(),
        ];
        texts.iter().any(|text| text.to_lowercase().contains(term))
    }
}

//! Plays a checkpoint through the job again, with barriers that overtake wherever Flink lets them.

use super::in_flight::{Buffers, steady_waits_ms};
use super::span::Span;
use super::stages::Stage;
use crate::model::Operator;

/// How a time that was measured, and that unaligned checkpoints do not change, may come out the next time.
const MEASURED: Span = Span::new(0.8, 1.2);
/// Queues on an edge that stays aligned fill differently once nothing before them aligns.
const ALIGNED_QUEUE: Span = Span::new(0.6, 1.5);
/// A barrier waits for the rest of one record, and the last barrier perhaps for the next.
const RECORDS: Span = Span::new(0.3, 1.5);
/// To pass a barrier over one edge, and to collect the in-flight data and close its file.
const EDGE_MS: Span = Span::new(2.0, 30.0);
const CLOSING_MS: Span = Span::new(5.0, 150.0);

/// What takes time even in an unaligned checkpoint.
#[derive(Clone, Copy)]
pub enum Obstacle<'a> {
    AlignedEdge(&'a Operator),
    /// Barriers wait for it, but not behind a queue.
    Blocked(&'a Operator),
    LongRecords(&'a Operator),
    /// A commit, a burst of timers or the like, which shows as mailbox latency.
    LongCall(&'a Operator),
    Flush(&'a Operator),
    Snapshot(&'a Operator),
    Storage,
}

/// The time from the trigger to some step, and the part of it that may be largest.
#[derive(Clone, Copy, Default)]
pub struct Path<'a> {
    pub ms: Span,
    pub largest: Option<(Obstacle<'a>, f64)>,
}

impl<'a> Path<'a> {
    fn then(self, obstacle: Obstacle<'a>, ms: Span) -> Self {
        let largest = self.largest.filter(|&(_, largest_ms)| largest_ms >= ms.high);
        Self { ms: self.ms + ms, largest: largest.or(Some((obstacle, ms.high))) }
    }

    fn after(self, ms: Span) -> Self {
        Self { ms: self.ms + ms, ..self }
    }

    fn later(self, other: Self) -> Self {
        let largest = if other.ms.high > self.ms.high { other.largest } else { self.largest };
        Self { ms: self.ms.max(other.ms), largest }
    }
}

pub struct Replay<'a, 'b> {
    pub stages: &'b [Stage<'a>],
    pub buffers: &'b Buffers,
    /// To write the fullest file of in-flight data.
    pub write_ms: Span,
    /// In-flight data as a share of the state that is uploaded beside it.
    pub added_share: f64,
    /// The least that may be left of an incremental upload, if checkpoints would follow each other sooner.
    pub delta_share: f64,
}

impl<'a> Replay<'a, '_> {
    /// To the last acknowledgement.
    pub fn run(&self) -> Path<'a> {
        let (mut sent, mut end) = (Vec::<Path<'a>>::new(), Path::default());
        for (stage, steady_wait_ms) in self.stages.iter().zip(steady_waits_ms(self.stages, self.buffers)) {
            let arrived = self.arrival(stage, steady_wait_ms, &sent);
            sent.push(arrived.then(Obstacle::Flush(stage.operator), MEASURED.times(stage.flush_ms)));
            end = end.later(self.acknowledgement(stage, arrived));
        }
        end.after(CLOSING_MS)
    }

    fn arrival(&self, stage: &Stage<'a>, steady_wait_ms: f64, sent: &[Path<'a>]) -> Path<'a> {
        let all_sent_ms = stage.senders.iter().map(|&from| self.stages[from].sent_ms()).fold(0.0, f64::max);
        let wait_ms = (stage.last_barrier_ms - all_sent_ms).max(0.0);
        let blocked = |path: Path<'a>| path.then(Obstacle::Blocked(stage.operator), MEASURED.times(wait_ms));
        let by_edge = stage.senders.iter().map(|&from| {
            let (sender, path) = (&self.stages[from], sent[from].after(EDGE_MS));
            if !stage.has_queue_from(sender) {
                blocked(path)
            } else if stage.operator.lets_barriers_overtake() {
                // A barrier may miss a long call altogether, or come just as it begins.
                let call_ms = Span::new(0.0, MEASURED.high * stage.long_call_ms.min(stage.last_barrier_ms));
                let in_record = path.then(Obstacle::LongRecords(stage.operator), self.record_ms(stage, wait_ms));
                in_record.later(path.then(Obstacle::LongCall(stage.operator), call_ms))
            } else {
                // A quiet input's barrier comes early, and how long it then waits for the others says nothing.
                let own_ms = (stage.last_barrier_ms - sender.sent_ms()).max(stage.mean_wait_ms(sender));
                let queue_ms = if sender.is_held_back { own_ms.max(steady_wait_ms) } else { wait_ms };
                path.then(Obstacle::AlignedEdge(stage.operator), ALIGNED_QUEUE.times(queue_ms))
            }
        });
        by_edge.reduce(Path::later).unwrap_or_else(|| blocked(Path::default()))
    }

    /// No barrier interrupts a record. That is never longer than the whole wait is now.
    fn record_ms(&self, stage: &Stage<'_>, wait_ms: f64) -> Span {
        let Some(intake) = stage.intake else { return Span::new(0.0, wait_ms) };
        let occupied = if intake.output_bytes > self.buffers.spare_bytes() { 1.0 } else { intake.busy };
        let low = RECORDS.low * occupied / intake.most_records_per_ms;
        let high = RECORDS.high * occupied * stage.parallelism() / intake.records_per_ms;
        Span::new(low.min(wait_ms), high.min(wait_ms))
    }

    /// State and in-flight data are written side by side, and may share the bandwidth.
    fn acknowledgement(&self, stage: &Stage<'a>, arrived: Path<'a>) -> Path<'a> {
        let saved_ms = if stage.is_incremental { stage.upload_ms * (1.0 - self.delta_share) } else { 0.0 };
        let crowding_ms = (stage.upload_ms * self.added_share).min(self.write_ms.low);
        let snapshot_ms =
            Span::new(MEASURED.low * (stage.snapshot_ms - saved_ms).max(0.0), MEASURED.high * stage.snapshot_ms);
        let own = match stage.flush_ms > stage.snapshot_ms / 2.0 {
            true => Obstacle::Flush(stage.operator),
            false => Obstacle::Snapshot(stage.operator),
        };
        // Only the operators around a queue have in-flight data, and most of a file may be written before they join in.
        let ready = arrived.then(own, MEASURED.times(stage.flush_ms + stage.sync_ms));
        let rest_ms = Span::new((self.write_ms.low - ready.ms.low).max(0.0), self.write_ms.high);
        let stored = if stage.feeds_bottleneck { ready.then(Obstacle::Storage, rest_ms) } else { ready };
        arrived.then(own, snapshot_ms).then(Obstacle::Storage, Span::new(0.0, crowding_ms)).later(stored)
    }
}

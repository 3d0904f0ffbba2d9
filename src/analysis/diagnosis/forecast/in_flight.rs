//! The data that barriers would overtake: what flows through an edge while they now wait on it.

use super::stages::Stage;
use crate::model::Input;

/// Flink's defaults. Flink 2 has no options for these four.
const BUFFERS_PER_CHANNEL: (&str, f64) = ("taskmanager.network.memory.buffers-per-channel", 2.0);
const FLOATING_BUFFERS: (&str, f64) = ("taskmanager.network.memory.floating-buffers-per-gate", 8.0);
const MOST_BUFFERS_PER_CHANNEL: (&str, f64) = ("taskmanager.network.memory.max-buffers-per-channel", 10.0);
const OVERDRAFT_BUFFERS: (&str, f64) = ("taskmanager.network.memory.max-overdraft-buffers-per-gate", 5.0);
const SEGMENT_BYTES: (&str, f64) = ("taskmanager.memory.segment-size", 32_768.0);
const SUBTASKS_PER_FILE: (&str, f64) = ("execution.checkpointing.unaligned.max-subtasks-per-channel-state-file", 5.0);

/// How Flink's network buffers are set up.
pub struct Buffers {
    per_channel: f64,
    floating: f64,
    most_per_channel: f64,
    overdraft: f64,
    segment_bytes: f64,
    subtasks_per_file: usize,
}

impl Buffers {
    pub fn new<'a>(option: impl Fn(&str) -> Option<&'a str>, minor_version: u32) -> Self {
        let read = |(name, default): (&str, f64)| option(name).and_then(quantity).unwrap_or(default);
        Self {
            per_channel: read(BUFFERS_PER_CHANNEL),
            floating: read(FLOATING_BUFFERS).max(1.0),
            most_per_channel: read(MOST_BUFFERS_PER_CHANNEL).max(1.0),
            overdraft: if minor_version >= 16 { read(OVERDRAFT_BUFFERS) } else { 0.0 },
            segment_bytes: read(SEGMENT_BYTES),
            subtasks_per_file: if minor_version >= 17 { read(SUBTASKS_PER_FILE).max(1.0) as usize } else { 1 },
        }
    }

    /// A task that sends more than this for one record waits for buffers in the middle of it.
    pub fn spare_bytes(&self) -> f64 {
        (1.0 + self.overdraft) * self.segment_bytes
    }

    /// What all the buffers of the edge between these two hold.
    fn capacity_bytes(&self, sender: &Stage<'_>, receiver: &Stage<'_>) -> f64 {
        let (senders, receivers) = (sender.parallelism(), receiver.parallelism());
        let mut edges = receiver.operator.inputs.iter().filter(|input| input.from == sender.operator.id);
        let (channels, gates) = match edges.all(Input::is_pointwise) {
            // Subtasks that are connected one to one usually share a slot.
            true if senders == receivers => (1.0, 0.0),
            true => ((receivers / senders).ceil(), self.gate((senders / receivers).ceil(), receiver.taskmanagers)),
            false => (receivers, self.gate(senders, sender.taskmanagers.max(receiver.taskmanagers))),
        };
        ((self.output(channels) + self.overdraft) * senders + gates * receivers) * self.segment_bytes
    }

    /// Of one sending subtask.
    fn output(&self, receivers: f64) -> f64 {
        (self.per_channel * receivers + self.floating).min(self.most_per_channel * receivers)
    }

    /// Of one receiving subtask. A channel within a TaskManager reads the sender's buffers, and has none.
    fn gate(&self, senders: f64, taskmanagers: usize) -> f64 {
        match taskmanagers {
            0 | 1 => 0.0,
            several => self.per_channel * senders * (1.0 - 1.0 / several as f64) + self.floating,
        }
    }
}

/// A count, or a size as Flink reads it: `64kb`, `1 MB`.
fn quantity(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let factor = match unit.trim().chars().next() {
        None | Some('b') => 1.0,
        Some('k') => 1_024.0,
        Some('m') => 1_048_576.0,
        Some(_) => return None,
    };
    Some(f64::from(digits.parse::<u32>().ok()?) * factor)
}

pub struct InFlight {
    pub total_bytes: f64,
    /// In the fullest of the files that a TaskManager's subtasks share. Each is written as one stream.
    pub file_bytes: f64,
}

/// `None` if the throughput is unknown into the bottleneck, or through a full edge on the way there.
pub fn estimate(stages: &[Stage<'_>], buffers: &Buffers) -> Option<InFlight> {
    stages.iter().rfind(|stage| stage.feeds_bottleneck)?.intake?;
    let has_full_edge = |stage: &Stage<'_>| stage.senders.iter().any(|&from| stages[from].is_held_back);
    if stages.iter().any(|stage| stage.feeds_bottleneck && stage.intake.is_none() && has_full_edge(stage)) {
        return None;
    }
    // By stage: what each of its subtasks stores, and what its fullest stores beyond that.
    let (mut each_bytes, mut beyond_bytes) = (vec![0.0; stages.len()], vec![0.0; stages.len()]);
    for (to, receiver) in stages.iter().enumerate().filter(|(_, stage)| stage.operator.lets_barriers_overtake()) {
        for &from in receiver.senders.iter().filter(|&&from| receiver.has_queue_from(&stages[from])) {
            let edge = Edge::between(&stages[from], receiver, share(stages, receiver, from), buffers);
            each_bytes[from] += edge.output_bytes / stages[from].parallelism();
            each_bytes[to] += edge.input_bytes / receiver.parallelism();
            beyond_bytes[to] += edge.beyond_bytes;
        }
    }
    let mut together: Vec<f64> = Vec::new();
    let mut total_bytes = 0.0;
    for ((stage, each), beyond) in stages.iter().zip(each_bytes).zip(beyond_bytes) {
        total_bytes += each * stage.parallelism() + beyond;
        together.push(each + beyond);
        together.extend(std::iter::repeat_n(each, stage.subtasks_together.saturating_sub(1)));
    }
    together.sort_by(|a, b| b.total_cmp(a));
    Some(InFlight { total_bytes, file_bytes: together.iter().take(buffers.subtasks_per_file).sum() })
}

/// By stage, its part of the wait on the way to the bottleneck, were that divided as the buffers are.
/// Alignment further on makes the flow uneven, so a barrier that now passes an edge at once may later find it full.
pub fn steady_waits_ms(stages: &[Stage<'_>], buffers: &Buffers) -> Vec<f64> {
    let (mut own_ms, mut total_ms) = (Vec::<f64>::new(), Vec::<f64>::new());
    for stage in stages {
        let full = stage.senders.iter().map(|&from| &stages[from]).filter(|sender| sender.is_held_back);
        let bytes: f64 = full.map(|sender| buffers.capacity_bytes(sender, stage)).sum();
        let drain_ms =
            stage.intake.map_or(0.0, |intake| bytes / (intake.records_per_ms * intake.record_bytes.max(1.0)));
        own_ms.push(drain_ms);
        total_ms.push(drain_ms + stage.senders.iter().map(|&from| total_ms[from]).fold(0.0, f64::max));
    }
    let bottleneck = stages.iter().zip(total_ms).rfind(|(stage, _)| stage.feeds_bottleneck);
    let filled = bottleneck.map_or(0.0, |(stage, full_ms)| (stage.last_barrier_ms / full_ms).min(1.0));
    stages.iter().zip(own_ms).map(|(stage, ms)| if stage.feeds_bottleneck { ms * filled } else { 0.0 }).collect()
}

/// The part of the receiver's input that comes from this sender.
fn share(stages: &[Stage<'_>], receiver: &Stage<'_>, from: usize) -> f64 {
    let all: Option<f64> = receiver.senders.iter().map(|&sender| stages[sender].bytes_out).sum();
    let shares = stages[from].bytes_out.zip(all.filter(|&all| all > 0.0));
    shares.map_or(1.0 / receiver.senders.len() as f64, |(own, all)| own / all)
}

#[derive(Default)]
struct Edge {
    /// At all the senders.
    output_bytes: f64,
    /// At all the receivers, apart from `beyond_bytes`.
    input_bytes: f64,
    /// At the one receiver that has the longest queue.
    beyond_bytes: f64,
}

impl Edge {
    /// Waiting time by throughput holds with debloating, skew and scarce buffers. The buffers' number only bounds it.
    fn between(sender: &Stage<'_>, receiver: &Stage<'_>, share: f64, buffers: &Buffers) -> Self {
        let Some(intake) = receiver.intake else { return Self::default() };
        let (senders, receivers) = (sender.parallelism(), receiver.parallelism());
        let record_bytes = intake.record_bytes * share;
        let longest_wait_ms = (receiver.last_barrier_ms - sender.sent_ms()).max(0.0);
        let straggling_ms = (receiver.last_barrier_ms - receiver.mean_barrier_ms).clamp(0.0, longest_wait_ms);
        let extra_records_per_ms = (intake.most_records_per_ms - intake.records_per_ms / receivers).max(0.0);
        let records = intake.records_per_ms * receiver.mean_wait_ms(sender) + extra_records_per_ms * straggling_ms;

        let gate = buffers.gate(senders, sender.taskmanagers.max(receiver.taskmanagers));
        let (outputs, gates) = (buffers.output(receivers) * senders, gate * receivers);
        let bytes = (records * record_bytes).min(buffers.capacity_bytes(sender, receiver));
        // A straggler's queue fills its own gate, and its channel at every sender.
        let straggler_bytes = (intake.most_records_per_ms * straggling_ms * record_bytes).min(bytes);
        let beyond_bytes =
            (straggler_bytes * gate / (gate + buffers.most_per_channel * senders)).min(gate * buffers.segment_bytes);
        let input_bytes = (bytes - straggler_bytes) * gates / (gates + outputs);
        Self { output_bytes: bytes - input_bytes - beyond_bytes, input_bytes, beyond_bytes }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_flink_reads_them() {
        let read = ["8", "4096b", "64kb", "16 K", "1 mebibytes", "", "-1", "many", "3 parsecs"].map(quantity);
        let known = [8.0, 4_096.0, 65_536.0, 16_384.0, 1_048_576.0].map(Some);
        assert_eq!((&read[..5], &read[5..]), (&known[..], &[None; 4][..]));
    }
}

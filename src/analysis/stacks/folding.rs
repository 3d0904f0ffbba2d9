//! Makes a profile of a flame graph or of thread dumps, keeping only the suspect's threads.

use std::collections::HashMap;

use super::known_frames::Occasion;
use super::sample::occasion_of;
use crate::analysis::frames;
use crate::analysis::threads::subtask_of;
use crate::model::{FlameGraph, Job, Process, Stack, Suspect, Thread, Threads};

/// A larger flame graph is read at this many evenly spaced samples, which keeps each share to about a percent.
const MOST_STACKS: u64 = 400;

/// Whether this thread of `process` is one of the suspect's.
pub fn is_of(suspect: &Suspect, thread: &Thread, process: &Process, job: &Job) -> bool {
    let occasions = || thread.frames.iter().filter_map(|frame| occasion_of(frame));
    let may_be_at_it = |name: &str| {
        thread.name.starts_with(name)
            && thread.is_cut()
            && !thread.frames.iter().any(|frame| frame.contains(".getTask"))
    };
    match suspect.threads {
        Threads::Tasks => {
            let Some(operator) = suspect.operator.as_ref().and_then(|id| job.operator(id)) else { return false };
            // Another job's operator may have the same name, and is told apart by where its subtasks run.
            let runs_there =
                |index| job.current_taskmanager(&operator.id, index).is_none_or(|id| **id == *process.name());
            subtask_of(thread, operator)
                .is_some_and(|index| suspect.subtask.is_none_or(|own| own == index) && runs_there(index))
        }
        Threads::Uploads => {
            may_be_at_it("AsyncOperations")
                || (thread.task.is_none() && occasions().any(|occasion| occasion == Occasion::Upload))
        }
        Threads::Coordinators => {
            let is_another_jobs = thread
                .name
                .strip_prefix("SourceCoordinator-")
                .is_some_and(|source| !job.operators.iter().any(|operator| operator.name.full().contains(source)));
            !is_another_jobs && (may_be_at_it("SourceCoordinator-") || occasions().any(Occasion::is_the_jobmanagers))
        }
    }
}

#[derive(Default)]
pub struct Folder {
    positions: HashMap<String, usize>,
    pub frames: Vec<String>,
    pub stacks: Vec<Stack>,
}

impl Folder {
    pub fn add_thread(&mut self, thread: &Thread, holder: Option<&Thread>) {
        let holder =
            holder.map(|holder| (holder.name.clone(), self.positions_of(holder.frames.iter().map(String::as_str))));
        let frames = self.positions_of(thread.frames.iter().map(String::as_str));
        self.add(Stack { samples: 1, frames, is_waiting: thread.state == "BLOCKED", is_cut: thread.is_cut(), holder });
    }

    /// `running` is the same graph without the threads that could not run.
    pub fn add_flame_graph(&mut self, all: &FlameGraph, running: Option<&FlameGraph>) {
        let running: Option<HashMap<Vec<&str>, u64>> = running.map(|graph| stacks_of(graph).into_iter().collect());
        let stacks = stacks_of(all);
        let total = stacks.iter().fold(0, |sum: u64, (_, samples)| sum.saturating_add(*samples));
        let (step, mut passed) = (total.div_ceil(MOST_STACKS).max(1), 0_u64);
        for (names, samples) in stacks {
            let runs =
                running.as_ref().map_or(samples, |running| running.get(&names).copied().unwrap_or(0)).min(samples);
            for (samples, is_waiting) in [(runs, false), (samples - runs, true)] {
                let before = passed;
                passed = before.saturating_add(samples);
                let picked = (passed / step - before / step) * step;
                if picked > 0 {
                    let frames = self.positions_of(names.iter().copied());
                    self.add(Stack { samples: picked, frames, is_waiting, is_cut: false, holder: None });
                }
            }
        }
    }

    fn add(&mut self, stack: Stack) {
        let is_same = |known: &&mut Stack| {
            (&known.frames, known.is_waiting, &known.holder) == (&stack.frames, stack.is_waiting, &stack.holder)
        };
        match self.stacks.iter_mut().find(is_same) {
            Some(known) => known.samples = known.samples.saturating_add(stack.samples),
            None => self.stacks.push(stack),
        }
    }

    fn positions_of<'a>(&mut self, written: impl Iterator<Item = &'a str>) -> Vec<usize> {
        let position = |frame: String| {
            *self.positions.entry(frame).or_insert_with_key(|frame| {
                self.frames.push(frame.clone());
                self.frames.len() - 1
            })
        };
        written.filter_map(frames::plain).map(position).collect()
    }
}

/// Each stack, innermost first and without the root, with the samples that end there.
fn stacks_of(graph: &FlameGraph) -> Vec<(Vec<&str>, u64)> {
    let mut stacks = Vec::new();
    for (depth, level) in graph.levels.iter().enumerate().skip(1) {
        let above = graph.levels.get(depth + 1).map_or(&[][..], Vec::as_slice);
        for frame in level {
            let callees = above[above.partition_point(|other| other.start < frame.start)..].iter();
            let callees = callees.take_while(|other| other.start.saturating_sub(frame.start) < frame.samples);
            let own = callees.fold(frame.samples, |left, callee| left.saturating_sub(callee.samples));
            let callers = graph.levels[1..depth].iter().rev().filter_map(|level| {
                level[..level.partition_point(|other| other.start <= frame.start)]
                    .last()
                    .map(|caller| caller.name.as_str())
            });
            stacks.extend((own > 0).then(|| ([frame.name.as_str()].into_iter().chain(callers).collect(), own)));
        }
    }
    stacks
}

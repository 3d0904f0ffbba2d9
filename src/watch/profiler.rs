//! Takes a suspect's stacks while it is in its slow phase: a flame graph by itself, and thread dumps only where allowed.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Error;
use super::fetcher::Fetcher;
use super::sampler::Polled;
use crate::analysis::diagnosis::{self, Load, WantedStacks};
use crate::analysis::dump_pause::{Heap, has_flame_graphs, has_subtask_flame_graphs, longest_safe_pause};
use crate::analysis::stacks::{Folder, is_of};
use crate::flink::{Answer, Endpoint, FlameSubject, Lane, decode, thread_dump_path};
use crate::model::{
    Flame, FlameGraph, FlameMode, Job, Millis, Process, Profile, ProfileMethod, Suspect, Thread, TimeRange, Timestamp,
};
use crate::store::Entry;

/// In one incident, unless the user asks for more: flame graphs of one suspect, and rounds of dumps.
const MOST_TRIES: usize = 2;
/// Of all its suspects together.
const MOST_FLAME_GRAPHS: usize = 6;
/// Flink keeps a flame graph this long, and then gives the old one once more while it samples anew.
const FLAME_LIFETIME: Millis = Millis(60_000);
const SAMPLING_POLL_INTERVAL: Duration = Duration::from_millis(500);
const SAMPLING_POLLS: u32 = 40;
/// Of a wider operator, only the busiest subtask is sampled.
const MOST_SAMPLED_SUBTASKS: u32 = 32;
/// Where they stop the JVM only briefly. Otherwise there is one.
const DUMPS_OF_A_SMALL_HEAP: u64 = 3;
const BETWEEN_DUMPS: Millis = Millis(1_000);
/// However often the suspect changes.
const BETWEEN_UNASKED_DUMPS: Duration = Duration::from_secs(120);
/// A phase that begins later is left to a later poll.
const LONGEST_WAIT: Millis = Millis(4_000);
/// One who has asked waits this many intervals for the slow phase.
const INTERVALS_OF_PATIENCE: u32 = 4;
const LONGEST_PATIENCE: Duration = Duration::from_secs(20 * 60);

/// Whether anybody waits for the stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// A recorder's, which can wait for the slow phase, and dumps only if its connection allows that.
    Background,
    /// The user asked for thread dumps then.
    Asked(Instant),
    /// A command that ends takes a flame graph at once, and no dump.
    InPassing,
}

impl Urgency {
    fn can_wait(self, job: &Job) -> bool {
        let interval = job.checkpointing.config().and_then(|config| config.interval).unwrap_or_default();
        let patience = Duration::from_millis(interval.0).saturating_mul(INTERVALS_OF_PATIENCE).min(LONGEST_PATIENCE);
        match self {
            Self::Background => true,
            Self::Asked(at) => at.elapsed() < patience,
            Self::InPassing => false,
        }
    }
}

pub enum Profiled {
    Taken(Vec<Entry>, ProfileMethod),
    /// The slow phase is expected after this long, if that is known.
    NotYet(Option<Millis>),
    NothingToTake,
}

#[derive(Default)]
pub struct Profiler {
    flame_taken_at: Option<(Suspect, Instant)>,
    dumped_at: Option<Instant>,
}

impl Profiler {
    pub async fn take(&mut self, fetcher: &Fetcher, polled: &Polled, urgency: Urgency) -> Profiled {
        let Some((wanted, method)) = self.choose(fetcher, &polled.job, urgency) else { return Profiled::NothingToTake };
        let needed = if method == ProfileMethod::FlameGraph {
            FlameGraph::SAMPLING_TIME
        } else {
            Millis(BETWEEN_DUMPS.0 * DUMPS_OF_A_SMALL_HEAP)
        };
        let now = polled.clock();
        let phase = match wanted.moment.next(now, needed) {
            Some(phase) if phase.start().since(now) <= LONGEST_WAIT => phase,
            _ if !urgency.can_wait(&polled.job) => now..=Timestamp(i64::MAX),
            later => return Profiled::NotYet(later.map(|phase| phase.start().since(now))),
        };
        sleep(Duration::from_millis(phase.start().since(now).0)).await;

        let mut taking =
            Taking { fetcher, polled, suspect: wanted.suspect, folder: Folder::default(), sources: Vec::new() };
        let (outcome, processes) = match method {
            ProfileMethod::FlameGraph => {
                self.flame_taken_at = Some((taking.suspect.clone(), Instant::now()));
                (taking.flame_graph().await, Vec::new())
            }
            ProfileMethod::ThreadDumps => {
                self.dumped_at = Some(Instant::now());
                (taking.dumps(&wanted.processes, &phase).await, wanted.processes)
            }
        };
        let Taking { suspect, folder: Folder { frames, stacks, .. }, mut sources, .. } = taking;
        let at = *outcome.as_ref().unwrap_or(&polled.clock());
        let problem =
            outcome.err().filter(|_| stacks.is_empty()).map(|why| fetcher.client.redactor().redact_text(&why.0));
        let body = serde_json::json!(Profile { at, suspect, method, processes, frames, stacks, problem }).to_string();
        sources.push(Answer {
            path: Endpoint::Profile.path(&fetcher.job_id),
            fetched_at: Timestamp::now(),
            http_status: 200,
            body,
        });
        Profiled::Taken(
            sources.iter().filter_map(|answer| Entry::with_effort(answer, fetcher.effort).ok()).collect(),
            method,
        )
    }

    /// A flame graph goes first, as it has more samples and stops nothing.
    fn choose(&self, fetcher: &Fetcher, job: &Job, urgency: Urgency) -> Option<(WantedStacks, ProfileMethod)> {
        let options = fetcher.client.target().options;
        let is_asked = matches!(urgency, Urgency::Asked(_));
        let may_sample = has_flame_graphs(job) && !options.skips_flame_graphs;
        let is_rested = self.dumped_at.is_none_or(|at| at.elapsed() >= BETWEEN_UNASKED_DUMPS);
        let may_dump_unasked = options.allows_thread_dumps && is_rested && urgency == Urgency::Background;
        let wanted = (is_asked || may_sample || may_dump_unasked).then(|| diagnosis::wanted_stacks(job))??;
        let is_cached = |(suspect, at): &(Suspect, Instant)| {
            *suspect == wanted.suspect
                && at.elapsed() < Duration::from_millis(FLAME_LIFETIME.0 + 2 * FlameGraph::SAMPLING_TIME.0)
        };
        let can_sample = may_sample && !wanted.needs_dumps && !self.flame_taken_at.as_ref().is_some_and(is_cached);
        if can_sample
            && wanted.all_flame_graphs_taken < MOST_FLAME_GRAPHS
            && wanted.flame_graphs_taken < if is_asked { 1 } else { MOST_TRIES }
        {
            Some((wanted, ProfileMethod::FlameGraph))
        } else {
            (is_asked || (may_dump_unasked && wanted.all_dumps_taken < MOST_TRIES))
                .then_some((wanted, ProfileMethod::ThreadDumps))
        }
    }
}

/// Why there are no stacks, to complete a sentence.
struct Problem(String);

impl<E: Into<Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        Self(error.into().to_string())
    }
}

struct Taking<'a> {
    fetcher: &'a Fetcher,
    polled: &'a Polled,
    suspect: Suspect,
    folder: Folder,
    /// Flink's own answers, to keep.
    sources: Vec<Answer>,
}

impl Taking<'_> {
    fn keep(&mut self, answer: Answer) {
        self.sources.push(Answer { path: Endpoint::ProfileSource(answer.path.clone()).path(""), ..answer });
    }

    /// Gives the time of its last sample.
    async fn flame_graph(&mut self) -> Result<Timestamp, Problem> {
        let job = &self.polled.job;
        let operator = self.suspect.operator.as_ref().and_then(|id| job.operator(id));
        let operator = operator.ok_or(Problem("its operator is gone".to_owned()))?;
        let busiest = || Load::of(job).busiest(&operator.id).map_or(0, |busiest| busiest.subtask.index);
        let subtask = self.suspect.subtask.or_else(|| (operator.parallelism > MOST_SAMPLED_SUBTASKS).then(busiest));
        self.suspect.subtask = subtask.filter(|_| has_subtask_flame_graphs(job));
        let subject =
            FlameSubject { operator: operator.id.clone(), subtask: self.suspect.subtask, mode: FlameMode::Mixed };

        let (all, answer) = self.sampled(&subject).await?;
        let running = self.sampled(&FlameSubject { mode: FlameMode::OnCpu, ..subject }).await.ok();
        let running = running.filter(|(running, _)| running.ended_at == all.ended_at);
        self.folder.add_flame_graph(&all, running.as_ref().map(|(running, _)| running));
        [answer].into_iter().chain(running.map(|(_, answer)| answer)).for_each(|answer| self.keep(answer));
        Ok(all.ended_at)
    }

    async fn sampled(&self, subject: &FlameSubject) -> Result<(FlameGraph, Answer), Problem> {
        let (Fetcher { client, job_id, .. }, asked_at) = (self.fetcher, self.polled.clock());
        for _ in 0..SAMPLING_POLLS {
            let answer = client.get_in(Lane::Side, &subject.path(job_id)).await?;
            match decode::flame(&answer)? {
                Flame::Sampled(graph) if asked_at.since(graph.ended_at) < FLAME_LIFETIME => return Ok((graph, answer)),
                Flame::Sampled(_) | Flame::Sampling => sleep(SAMPLING_POLL_INTERVAL).await,
                Flame::Disabled => return Err(Problem("flame graphs are switched off".to_owned())),
                Flame::Terminated => return Err(Problem("its tasks had ended".to_owned())),
            }
        }
        Err(Problem("Flink did not finish the flame graph".to_owned()))
    }

    /// Spread over the phase. Gives the time of the last.
    async fn dumps(&mut self, processes: &[Process], phase: &TimeRange) -> Result<Timestamp, Problem> {
        let job = &self.polled.job;
        let heaps = processes.iter().map(|process| (process, Heap::of(process, job)));
        if let Some((process, pause)) = heaps.clone().find_map(|(process, heap)| {
            Some((process, heap.dump_pause().filter(|&pause| pause > longest_safe_pause(job))?))
        }) {
            return Err(Problem(format!(
                "a thread dump would stop {} for about {pause}, so set rest.flamegraph.enabled instead",
                process.name()
            )));
        }
        let rounds = if heaps.clone().any(|(_, heap)| heap.dump_needs_consent()) { 1 } else { DUMPS_OF_A_SMALL_HEAP };
        let spacing = Duration::from_millis((phase.end().since(*phase.start()).0 / (rounds + 1)).min(BETWEEN_DUMPS.0));
        let mut due = Instant::now() + if phase.end().0 == i64::MAX { Duration::ZERO } else { spacing };
        for _ in 0..rounds {
            tokio::time::sleep_until(due).await;
            due += spacing;
            for process in processes {
                self.dump(process).await?;
            }
        }
        match processes.is_empty() {
            true => Err(Problem("Flink has not said where it runs".to_owned())),
            false => Ok(self.polled.clock()),
        }
    }

    async fn dump(&mut self, process: &Process) -> Result<(), Problem> {
        let answer = self.fetcher.client.get_in(Lane::Side, &thread_dump_path(process)).await?;
        let (threads, mut kept) = (decode::threads(&answer)?, Vec::<&Thread>::new());
        for thread in threads.iter().filter(|thread| is_of(&self.suspect, thread, process, &self.polled.job)) {
            let holder = thread.lock_holder.and_then(|id| threads.iter().find(|other| other.id == Some(id)));
            self.folder.add_thread(thread, holder);
            kept.extend([thread].into_iter().chain(holder));
        }
        let in_order = threads.iter().filter(|&thread| kept.iter().any(|&kept| std::ptr::eq(kept, thread)));
        self.keep(Answer { body: decode::only_threads(in_order), ..answer });
        Ok(())
    }
}

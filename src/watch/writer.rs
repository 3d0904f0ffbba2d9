//! The one task that writes a live job's recording, and publishes what is in it. Nobody who asks Flink waits for it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::Instant;

use super::delivery::Intake;
use super::feed::{Publisher, blocking};
use super::inbox::{Inbox, Message, Milestone};
use super::job_feed::looks_different;
use super::keeping::{self, Opened};
use super::sampler::Polled;
use super::{Error, JobProgress, Keeping, LiveJob, SharedRecording};
use crate::store::{self, Recording, Trimmed};

/// Without a window, only the diagnosis looks at checkpoints.
const CHECKPOINTS_IN_MEMORY: usize = 200;
/// Another Barrierscope that reads the file holds up a commit for less than this, which is not worth a word.
const UNREMARKABLE_DELAY: Duration = Duration::from_secs(2);
const SHORTEST_RETRY_DELAY: Duration = Duration::from_millis(200);
const LONGEST_RETRY_DELAY: Duration = Duration::from_secs(3);
/// The file of a job that has ended can be moved or deleted too.
const IDLE_CHECK_INTERVAL: Duration = Duration::from_secs(30);

/// Why it cannot go on with its recording as it is.
pub enum Ending {
    /// The file is no longer ours, for this reason.
    Lost(String),
    /// Its file can be written now, and lacks answers that Flink may still have.
    Reopen,
    Failed(Error),
}

pub struct Writer {
    live: LiveJob,
    recording: SharedRecording,
    intake: Intake,
    publisher: Publisher<JobProgress>,
    polled: watch::Sender<Option<Polled>>,
    /// As it will be published with the next commit.
    progress: JobProgress,
    /// The count of deployments, if a whole poll has come since the last publication.
    newly_polled: Option<u64>,
    unwritten_since: Option<Instant>,
    has_missed_answers: bool,
    trims_to_bytes: Option<u64>,
    awaited_file: Option<PathBuf>,
}

impl Writer {
    /// Ends without a reason once nobody can send it any more, and all that was sent has been written.
    pub async fn run(
        live: LiveJob,
        loss: Option<String>,
        mut inbox: Inbox,
        polled: watch::Sender<Option<Polled>>,
        publisher: Publisher<JobProgress>,
    ) -> Option<Ending> {
        let Opened { recording, news, write_problem, awaited_file } = match keeping::open(&live, loss).await {
            Ok(opened) => opened,
            Err(error) => return Some(Ending::Failed(error)),
        };
        let before = publisher.latest();
        let mut share =
            if let Keeping::Automatic(allowance) = &live.keeping { Some(allowance.share.clone()) } else { None };
        share.iter_mut().for_each(watch::Receiver::mark_unchanged);
        let mut writer = Self {
            progress: JobProgress {
                write_problem,
                file_news: news.or(before.file_news),
                problem: before.problem,
                ..JobProgress::default()
            },
            recording: Arc::new(Mutex::new(recording)),
            intake: Intake::default(),
            newly_polled: None,
            unwritten_since: None,
            has_missed_answers: false,
            trims_to_bytes: None,
            awaited_file,
            live,
            publisher,
            polled,
        };
        let (mut batch, mut is_last) = (Vec::<Message>::new(), false);
        loop {
            let (taken, now) = (std::mem::take(&mut batch), Instant::now());
            let ending;
            (writer, ending) = blocking(move || {
                let ending = writer.write(taken, is_last, now).err();
                (writer, ending)
            })
            .await;
            if ending.is_some() || is_last {
                return ending;
            }
            tokio::select! {
                messages = inbox.take() => (is_last, batch) = (messages.is_empty(), messages),
                bytes = next_share(&mut share) => writer.trims_to_bytes = Some(bytes),
                () = tokio::time::sleep(writer.pause()) => {}
            }
        }
    }

    fn pause(&self) -> Duration {
        match self.unwritten_since {
            Some(since) => (since.elapsed() / 2).clamp(SHORTEST_RETRY_DELAY, LONGEST_RETRY_DELAY),
            None if self.trims_to_bytes.is_some() => Duration::ZERO,
            None => IDLE_CHECK_INTERVAL,
        }
    }

    fn write(&mut self, messages: Vec<Message>, is_last: bool, now: Instant) -> Result<(), Ending> {
        let shared = self.recording.clone();
        let recording = &mut *shared.blocking_lock();
        for message in messages {
            match self.take_in(recording, message) {
                Ok(()) => {}
                Err(error @ (Error::ReusedId(_) | Error::Store(store::Error::Overflowing(_)))) => {
                    self.has_missed_answers |= matches!(error, Error::Store(_));
                    self.note_problem(error.to_string());
                }
                Err(error) => return Err(Ending::Failed(error)),
            }
        }
        match if is_last { recording.close() } else { recording.commit() } {
            Ok(()) => {}
            Err(error @ store::Error::Overwritten { .. }) => return Err(Ending::Lost(error.to_string())),
            Err(error) => return Err(Ending::Failed(error.into())),
        }
        self.unwritten_since = recording.write_problem().map(|_| self.unwritten_since.unwrap_or(now));
        if self.unwritten_since.is_some_and(|since| now - since < UNREMARKABLE_DELAY) && !is_last {
            return Ok(());
        }
        if self.unwritten_since.is_none() {
            self.trim(recording);
        }
        self.publish(recording);
        recording.forget_old_restarts();
        if let Keeping::Named(_) = self.live.keeping {
            recording.forget_all_but(CHECKPOINTS_IN_MEMORY);
        }
        let is_file_free = self.awaited_file.as_deref().is_some_and(|path| !Recording::is_being_recorded(path));
        let can_catch_up = self.has_missed_answers && self.unwritten_since.is_none();
        if is_file_free || can_catch_up { Err(Ending::Reopen) } else { Ok(()) }
    }

    fn take_in(&mut self, recording: &mut Recording, message: Message) -> Result<(), Error> {
        match message {
            Message::Polled(delivery, deployments) => {
                let is_whole = delivery.is_whole;
                let (live, progress) = (&self.live, &mut self.progress);
                self.intake.add_polled(recording, delivery, |recording| make_way(recording, live, progress))?;
                if is_whole {
                    // It is judged again only when the metrics that it needs have been asked for, too.
                    self.progress.is_complete &=
                        self.progress.problem.take().is_none() || self.polled.borrow().is_some();
                    self.newly_polled = Some(deployments);
                }
            }
            Message::Sampled(delivery, run, milestone) => {
                if recording.run().is_some_and(|own| (&own.details.id, own.details.started_at) == (&run.0, run.1)) {
                    self.intake.add_sampled(recording, delivery)?;
                    self.progress.is_complete |= milestone != Milestone::None;
                    self.progress.is_sampled |= milestone == Milestone::Sampled;
                }
            }
            Message::Problem(problem) => self.note_problem(problem),
            Message::Returned => (self.progress.problem, self.progress.is_complete) = (None, false),
        }
        Ok(())
    }

    fn note_problem(&mut self, problem: String) {
        if self.progress.problem.as_ref() != Some(&problem) {
            tracing::warn!(job = self.live.job.id, "{problem}");
        }
        self.progress.problem = Some(problem);
    }

    fn trim(&mut self, recording: &mut Recording) {
        let Some(bytes) = self.trims_to_bytes.take() else { return };
        match recording.trim_towards(bytes) {
            Ok(Trimmed::Somewhat) => self.trims_to_bytes = Some(bytes),
            Ok(Trimmed::Fits | Trimmed::ToTheBone) => {}
            // The janitor asks again, and the next commit says if the file cannot be written at all.
            Err(error) => tracing::warn!(job = self.live.job.id, "cannot trim: {error}"),
        }
    }

    fn publish(&mut self, recording: &mut Recording) {
        let progress = &mut self.progress;
        if let Some(news) = recording.take_file_news() {
            tracing::warn!("{news}");
            progress.file_news = Some(news);
        }
        if let Some(path) = recording.path() {
            let write_problem = recording.write_problem().map(str::to_owned);
            write_problem
                .iter()
                .filter(|_| progress.write_problem.is_none())
                .for_each(|problem| tracing::warn!("{problem}"));
            (progress.growing_file, progress.write_problem) = (Some(path.to_owned()), write_problem);
        }
        let job = recording.run().map(|_| Arc::new(recording.job()));
        // With the cluster out of reach, what was recorded earlier is all that there is.
        progress.is_complete |= progress.problem.is_some() && job.is_some();
        let (mut next, shows_metrics) = (progress.clone(), self.live.interest.shows_metrics());
        next.loaded = job.clone().map(|job| (job, self.recording.clone()));
        self.publisher.update(|shown| {
            let has_new_data = match (&shown.loaded, &next.loaded) {
                (Some((shown, from)), Some((job, _))) => {
                    !Arc::ptr_eq(from, &self.recording) || looks_different(shown, job, shows_metrics)
                }
                (shown, next) => shown.is_some() != next.is_some(),
            };
            let is_news = has_new_data || shown.status(shows_metrics) != next.status(shows_metrics);
            *shown = next;
            is_news
        });
        if let Some((job, deployments)) = job.zip(self.newly_polled.take()) {
            self.polled.send_replace(Some(Polled::new(job, recording, deployments)));
        }
    }
}

impl Drop for Writer {
    /// Those who show the recording may hold on to it, and must not keep the next writer from the file.
    fn drop(&mut self) {
        let recording = self.recording.clone();
        match recording.clone().try_lock_owned() {
            Ok(mut recording) => recording.release_file(),
            Err(_) => drop(std::thread::spawn(move || recording.blocking_lock().release_file())),
        }
    }
}

/// Another program has taken the job's id. A file that the user named is for the first alone.
fn make_way(recording: &mut Recording, live: &LiveJob, progress: &mut JobProgress) -> Result<(), Error> {
    if !matches!(live.keeping, Keeping::Named(_)) {
        recording.close()?;
        let opened = keeping::begin(live)?;
        (*recording, progress.write_problem, progress.growing_file) = (opened.recording, opened.write_problem, None);
    }
    Ok(())
}

async fn next_share(share: &mut Option<watch::Receiver<u64>>) -> u64 {
    if let Some(share) = share
        && share.changed().await.is_ok()
    {
        return *share.borrow();
    }
    std::future::pending().await
}

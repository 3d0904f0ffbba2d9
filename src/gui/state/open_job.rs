//! One open job: its data, and which checkpoint the user is looking at.

use std::path::PathBuf;
use std::sync::Arc;

use super::demo::DEMOS;
use super::notification::Alarm;
use super::reach::Reach;
use super::{ConnectionId, DetailLoader, Focus};
use crate::analysis::diagnosis::{Diagnosis, TroubleTest, Verdict, diagnose};
use crate::analysis::events::{Event, events};
use crate::analysis::focus;
use crate::flink::Client;
use crate::gui::kit::background::Background;
use crate::gui::kit::loader::Loader;
use crate::gui::kit::memo::{Memo, Same};
use crate::gui::kit::readiness::Readiness;
use crate::model::{CheckpointKey, Job, SharedIdParts};
use crate::store::{Progress, WatchedJob};
use crate::watch::{Feed, Inspector, Interest, JobOrigin, JobProgress, watch_job};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum JobKey {
    Live { connection: ConnectionId, job_id: String },
    File(PathBuf),
    Demo(usize),
}

impl JobKey {
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Live { .. })
    }

    /// The name of a snapshot or a demo.
    pub fn stored_name(&self) -> Option<String> {
        match self {
            Self::Live { .. } => None,
            Self::Demo(n) => Some(DEMOS.get(*n)?.name.to_owned()),
            Self::File(path) => {
                let name = path.file_name()?.to_string_lossy();
                let endings = [".barrierscope", ".json.gz", ".json", ".gz"];
                Some(endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned())
            }
        }
    }
}

pub struct OpenJob {
    pub key: JobKey,
    pub progress: JobProgress,
    /// `None` leaves the choice to [`unchosen`].
    pub pinned: Option<CheckpointKey>,
    pub focus: Focus,
    pub loader: DetailLoader,
    /// Tells this opening of the job from any other, so that the views of one are not taken for the next.
    pub instance: u64,
    /// `None` until all that the source held at first has been read.
    pub diagnosis: Option<Arc<Diagnosis>>,
    /// The latest restart or change that has checkpoints on both sides.
    pub turning_point: Option<Event>,
    /// Of opening a file.
    pub opening: Progress,
    pub interest: Interest,
    pub alarm: Alarm,
    pub reach: Reach,
    shared_id_parts: Memo<Same<Job>, SharedIdParts>,
    attached: Loader<Same<Job>, Vec<String>>,
    /// `None` unless it is live.
    watched: Option<WatchedJob>,
    client: Option<Client>,
    turning_points: Memo<Same<Job>, Option<Event>>,
    diagnosed: Memo<(Same<Job>, bool), Arc<Diagnosis>>,
    feed: Feed<JobProgress>,
    followed: Memo<(Same<Job>, bool), Option<CheckpointKey>>,
    latest: Option<CheckpointKey>,
    /// The user has chosen a checkpoint that is not on screen yet.
    choice_is_loading: bool,
    is_in_recent_list: bool,
    told_file_news: Option<String>,
}

impl OpenJob {
    pub fn open(background: &Background, key: JobKey, origin: JobOrigin) -> Self {
        let client = if let JobOrigin::Live(live) = &origin { Some(live.client.clone()) } else { None };
        let (watched, interest, opening) = match &origin {
            JobOrigin::Live(live) => (Some(live.job.clone()), live.interest.clone(), Progress::default()),
            JobOrigin::File { progress, .. } => (None, Interest::default(), progress.clone()),
            JobOrigin::Embedded(_) => Default::default(),
        };
        Self {
            key,
            watched,
            interest,
            opening,
            alarm: Alarm::default(),
            reach: Reach::default(),
            shared_id_parts: Memo::default(),
            attached: Loader::default(),
            turning_point: None,
            turning_points: Memo::default(),
            progress: JobProgress::default(),
            pinned: None,
            focus: Focus::default(),
            client,
            loader: DetailLoader::default(),
            instance: fastrand::u64(..),
            diagnosis: None,
            diagnosed: Memo::default(),
            feed: watch_job(&background.handle, background.waker(), origin),
            followed: Memo::default(),
            latest: None,
            choice_is_loading: false,
            is_in_recent_list: false,
            told_file_news: None,
        }
    }

    pub fn job(&self) -> Option<&Arc<Job>> {
        self.progress.loaded.as_ref().map(|(job, _)| job)
    }

    pub fn inspector(&self) -> Option<Inspector> {
        let (job, recording) = self.progress.loaded.clone()?;
        Some(Inspector { client: self.client.clone(), recording, job })
    }

    /// "orders (live)", or the snapshot's name.
    pub fn name(&self) -> String {
        self.key.stored_name().unwrap_or_else(|| format!("{} (live)", self.job().map_or("job", |job| &job.name)))
    }

    /// Among live jobs of one name.
    pub fn distinct_name(&self) -> String {
        let host = self.client.as_ref().map(|client| client.address().host().to_owned()).unwrap_or_default();
        format!("{} · {host} · {:.8}", self.name(), self.job().map_or("", |job| &job.id))
    }

    pub fn refresh(&mut self) {
        self.progress = self.feed.latest();
        let job = self.progress.loaded.as_ref().map(|(job, _)| job).filter(|_| self.progress.is_complete);
        let is_stale = self.progress.problem.is_some();
        self.diagnosis = job.map(|job| self.diagnosed.get((Same::new(job), is_stale), || judge(job, is_stale)).clone());
        let latest = |job: &Job| events(job).into_iter().rfind(|event| event.divides(job));
        self.turning_point = job.and_then(|job| self.turning_points.get(Same::new(job), || latest(job)).clone());
        let last_word = self.diagnosis.as_deref().filter(|_| !self.is_growing());
        let loaded = self.progress.loaded.as_ref();
        self.latest = loaded.and_then(|(job, _)| {
            *self.followed.get((Same::new(job), last_word.is_some()), || unchosen(job, last_word))
        });
    }

    /// Call before each frame that shows the job.
    pub fn refresh_reach(&mut self, background: &Background) {
        let Some((job, recording)) = &self.progress.loaded else { return };
        let shared_id_parts = *self.shared_id_parts.get(Same::new(job), || SharedIdParts::of(&job.taskmanager_ids()));
        let in_file = (!self.key.is_live()).then(|| {
            let paths = self.attached.follow(Same::new(job), background, || {
                let recording = recording.clone();
                move || Ok(Reach::attached_paths(&recording.blocking_lock())?)
            });
            (job.clone(), paths.unwrap_or_default())
        });
        self.reach = Reach { shared_id_parts, in_file };
    }

    /// The live job under its present id, which changes when it returns as a new one.
    pub fn watched(&self) -> Option<WatchedJob> {
        let (watched, job) = (
            self.watched.clone()?,
            self.job().filter(|_| self.progress.is_complete && self.progress.problem.is_none()),
        );
        Some(job.map_or(watched.clone(), |job| WatchedJob { id: job.id.clone(), name: job.name.clone(), ..watched }))
    }

    /// Returns the key that it had, if its job has taken a new id.
    pub fn follow_job_id(&mut self) -> Option<JobKey> {
        let (watched, old) = (self.watched()?, self.key.clone());
        let JobKey::Live { job_id, .. } = &mut self.key else { return None };
        let has_changed = std::mem::replace(job_id, watched.id.clone()) != watched.id;
        self.watched = Some(watched);
        if has_changed {
            // A pinned checkpoint, a log or a dump would be of the job that is gone.
            (self.pinned, self.instance) = (None, fastrand::u64(..));
        }
        has_changed.then_some(old)
    }

    /// New checkpoints arrive by themselves.
    pub fn is_growing(&self) -> bool {
        self.key.is_live() || self.progress.growing_file.is_some()
    }

    /// The path, once, when this is a file that has opened.
    pub fn take_newly_opened_file(&mut self) -> Option<PathBuf> {
        let JobKey::File(path) = &self.key else { return None };
        (self.progress.is_complete && !std::mem::replace(&mut self.is_in_recent_list, true)).then(|| path.clone())
    }

    /// Once, when its recording has had to go on in another file.
    pub fn take_file_news(&mut self) -> Option<String> {
        let news = self.progress.file_news.clone();
        (std::mem::replace(&mut self.told_file_news, news.clone()) != news).then_some(news).flatten()
    }

    pub fn selected(&self) -> Option<CheckpointKey> {
        self.pinned.or(self.latest)
    }

    /// Loads the selected checkpoint's rows, unless that would change the timeline under the pointer.
    pub fn load_selected(&mut self, background: &Background, is_held: bool) {
        if is_held && self.loader.has_rows() && !self.choice_is_loading {
            return;
        }
        if let (Some(key), Some((job, recording))) = (self.selected(), &self.progress.loaded)
            && let Some(n) = job.position(key)
        {
            self.loader.update(background, recording, &job.checkpoints[n], job.as_of, &self.reach);
            if self.progress.is_complete {
                self.loader.prepare(
                    background,
                    recording,
                    &job.checkpoints[n.saturating_sub(1)..job.checkpoints.len().min(n + 2)],
                );
            }
            self.choice_is_loading &= self.loader.readiness() == Readiness::Loading;
        }
    }

    /// "Data skew", "Healthy". `None` while loading or stale.
    pub fn health(&self) -> Option<(&'static str, &Diagnosis)> {
        let diagnosis = self.diagnosis.as_deref().filter(|_| self.progress.problem.is_none())?;
        let word = match diagnosis.verdict {
            Verdict::Healthy => "Healthy",
            Verdict::Unhealthy => diagnosis.findings.first()?.kind.title(),
            Verdict::Unknown => "Cannot tell",
        };
        Some((word, diagnosis))
    }

    pub fn find_out_why(&self) {
        self.interest.find_out_why();
        self.client.iter().for_each(Client::end_pauses);
    }

    pub fn pin(&mut self, key: Option<CheckpointKey>) {
        (self.pinned, self.choice_is_loading) = (key, true);
    }

    /// Moves the selection by `steps` checkpoints; negative is older.
    pub fn step(&mut self, steps: isize) {
        let on_screen = self.loader.shown.as_ref().map(|shown| shown.detail.checkpoint.key);
        let neighbour = self
            .pinned
            .or(on_screen)
            .zip(self.job())
            .and_then(|(key, job)| Some(job.checkpoints.get(job.position(key)?.checked_add_signed(steps)?)?.key));
        if neighbour.is_some() {
            self.pin(neighbour);
        }
    }

    /// Of the job itself, apart from any subtask rows.
    pub fn readiness(&self) -> Readiness {
        match &self.progress.problem {
            Some(problem) => Readiness::Failed(problem.clone()),
            None if self.progress.is_complete => Readiness::Ready,
            None => Readiness::Loading,
        }
    }
}

/// The latest checkpoint. Where no more will come and that one was fine, the one that shows what is wrong.
fn unchosen(job: &Job, last_word: Option<&Diagnosis>) -> Option<CheckpointKey> {
    let latest = focus::current(job)?;
    let evidence = last_word.filter(|diagnosis| diagnosis.verdict == Verdict::Unhealthy).and_then(|diagnosis| {
        let (shown_by, test) = (job.checkpoint(diagnosis.findings.first()?.shown_by?)?, TroubleTest::of(job));
        (test.is_troubled(shown_by) && !test.is_troubled(latest)).then_some(shown_by.key)
    });
    evidence.or(Some(latest.key))
}

/// Trouble that was seen stands until the job answers again, but health does not.
fn judge(job: &Job, is_stale: bool) -> Arc<Diagnosis> {
    let diagnosis = diagnose(job);
    Arc::new(match diagnosis.verdict {
        Verdict::Healthy if is_stale => {
            let summary = "Cannot tell how the job is now. It was healthy when it last answered".to_owned();
            Diagnosis { verdict: Verdict::Unknown, summary, ..diagnosis }
        }
        _ => diagnosis,
    })
}

impl Drop for OpenJob {
    fn drop(&mut self) {
        self.opening.cancel();
    }
}

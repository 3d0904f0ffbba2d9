//! The recorder on paused time, through random schedules of all that goes wrong around it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use barrierscope::analysis::diagnosis::{Verdict, diagnose};
use barrierscope::model::{Checkpoint, Job};
use barrierscope::store::{Recording, WatchedJob};
use barrierscope::watch::{Feed, Interest, JobOrigin, JobProgress, Keeping, LiveJob, watch_job};
use fastrand::Rng;
use tempfile::TempDir;
use tokio::runtime::Handle;

use crate::recording::ids;
use crate::support::simulated_flink::{JOB_ID, Misbehaviour, OPERATORS, Script, SimulatedFlink, Subject};
use crate::support::{exported_rows, open, test_file};

const SCHEDULES: u64 = 2_000;
/// Each has a small disk of its own to fill.
const THREADS: u64 = 3;
const DISKS_VARIABLE: &str = "BARRIERSCOPE_SIMULATION_DISKS";
/// All faults begin and end within this time.
const TROUBLED_MS: i64 = 30_000;
/// After that, it must have caught up within this.
const RECOVERY_MS: i64 = 90_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mishap {
    Reader,
    /// Another program keeps even readers out.
    Locker,
    FullDisk,
    RecorderIsOff,
    FileIsDeleted,
}

#[derive(Clone, Debug)]
struct Schedule {
    script: Script,
    mishaps: Vec<(Range<i64>, Mishap)>,
}

impl Schedule {
    fn random(seed: u64) -> Self {
        use Subject::*;
        let random = &mut Rng::with_seed(seed);
        let during = |random: &mut Rng| {
            let from = random.i64(-3_000..TROUBLED_MS).max(0);
            from..(from + random.i64(500..25_000)).min(TROUBLED_MS)
        };
        let fault = |random: &mut Rng| {
            let subjects = [
                Everything,
                Job,
                List,
                Details,
                Subtasks,
                OneOperatorsSubtasks,
                Exceptions,
                Settings,
                Placement,
                Options,
                Metrics,
            ];
            let slow = Misbehaviour::Slow(Duration::from_millis(random.u64(50..8_000)));
            let ways = [
                slow,
                slow,
                Misbehaviour::Fails,
                Misbehaviour::Fails,
                Misbehaviour::Garbles,
                Misbehaviour::Hangs,
                Misbehaviour::Hangs,
                Misbehaviour::Panics,
            ];
            (during(random), random.choice(subjects).unwrap(), random.choice(ways).unwrap())
        };
        let mishaps = [Mishap::Reader, Mishap::Locker, Mishap::FullDisk, Mishap::RecorderIsOff, Mishap::FileIsDeleted];
        let mut restarts_at_ms: Vec<i64> = (0..random.u32(..4)).map(|_| random.i64(0..TROUBLED_MS)).collect();
        restarts_at_ms.sort_unstable();
        let faults = (0..random.u32(..4)).map(|_| fault(random)).collect();
        Self {
            script: Script { interval_ms: random.i64(1_500..5_000), restarts_at_ms, faults },
            mishaps: (0..random.u32(..3)).map(|_| (during(random), random.choice(mishaps).unwrap())).collect(),
        }
    }

    /// Nothing keeps the recorder from asking for checkpoints, or Flink from giving them.
    fn lets_every_checkpoint_through(&self) -> bool {
        use Subject::*;
        let is_beside_them = |(_, subject, way): &(_, Subject, Misbehaviour)| {
            matches!(subject, Exceptions | Settings | Placement | Options | Metrics) && *way != Misbehaviour::Panics
        };
        self.script.faults.iter().all(is_beside_them)
            && self.mishaps.iter().all(|(_, mishap)| *mishap != Mishap::RecorderIsOff)
    }
}

struct Simulation<'a> {
    flink: Arc<SimulatedFlink>,
    name: &'a str,
    disk: &'a Path,
    file: PathBuf,
    recorder: Option<Feed<JobProgress>>,
    outsider: Option<(Mishap, rusqlite::Connection)>,
    /// As `record` would name them.
    announced: BTreeSet<i64>,
}

fn is_whole(checkpoint: &Checkpoint) -> bool {
    checkpoint.status.is_finished() && checkpoint.digest.as_ref().is_some_and(|digest| digest.has_every_subtask)
}

impl<'a> Simulation<'a> {
    fn new(script: Script, folder: &'a Path, disk: &'a Path) -> Self {
        let (flink, name) = (SimulatedFlink::begin(script), folder.file_name().unwrap().to_str().unwrap());
        Self { flink, name, disk, file: folder.join("job"), recorder: None, outsider: None, announced: BTreeSet::new() }
    }

    /// Of a job that takes a checkpoint every 2 s.
    fn recording(folder: &'a TempDir, faults: Vec<(Range<i64>, Subject, Misbehaviour)>) -> Self {
        let script = Script { interval_ms: 2_000, restarts_at_ms: Vec::new(), faults };
        let mut simulation = Self::new(script, folder.path(), folder.path());
        simulation.start_recorder();
        simulation
    }

    fn start_recorder(&mut self) {
        let live = LiveJob {
            client: self.flink.client(self.name),
            job: WatchedJob { id: JOB_ID.to_owned(), name: "orders".to_owned(), follows: true },
            keeping: Keeping::Named(self.file.clone()),
            interest: Interest::default(),
        };
        self.recorder = Some(watch_job(&Handle::current(), Arc::new(|| ()), JobOrigin::Live(live)));
    }

    async fn stop_recorder(&mut self) {
        if let Some(recorder) = self.recorder.take() {
            self.observe(&recorder.finish().await);
        }
    }

    fn observe(&mut self, progress: &JobProgress) {
        let Some((job, _)) = &progress.loaded else { return };
        if progress.write_problem.is_none() {
            self.file = progress.growing_file.clone().unwrap();
            self.announced.extend(job.checkpoints.iter().filter(|c| is_whole(c)).map(|checkpoint| checkpoint.key.id));
        }
        if progress.is_complete && progress.problem.is_none() {
            self.assert_health_is_earned(job);
        }
    }

    fn assert_health_is_earned(&self, job: &Job) {
        if diagnose(job).verdict != Verdict::Healthy {
            return;
        }
        assert!(job.unread.is_empty() && job.has_read_exceptions && job.checkpointing.config().is_some());
        assert!(is_whole(job.latest(|checkpoint| checkpoint.status.is_finished()).unwrap()), "healthy without rows");
        // The job's answer and its list can be a slow answer apart.
        let last_seen = job.checkpoints.last().unwrap().key.triggered_at.min(job.as_of);
        let is_slow = self.flink.script.faults.iter().any(|(.., way)| matches!(way, Misbehaviour::Slow(_)));
        for at in self.flink.script.restarts_at_ms.iter().map(|&ms| SimulatedFlink::time(ms)) {
            let must_be_known = at.0 + if is_slow { 8_000 } else { 0 } < last_seen.0;
            assert!(
                !must_be_known || job.exceptions.iter().any(|e| e.at == at),
                "healthy without the exception at {at:?}"
            );
        }
    }

    async fn bring_about(&mut self, mishaps: &[(Range<i64>, Mishap)]) {
        let now_ms = self.flink.now_ms();
        let is_on =
            |wanted: Mishap| mishaps.iter().any(|(during, mishap)| *mishap == wanted && during.contains(&now_ms));
        let filler = self.disk.join("filler");
        match (is_on(Mishap::FullDisk), filler.exists()) {
            (true, _) => {
                let mut file = std::fs::File::options().create(true).append(true).open(&filler).unwrap();
                std::io::copy(&mut std::io::repeat(0), &mut file).unwrap_err();
            }
            (false, true) => std::fs::remove_file(filler).unwrap(),
            (false, false) => {}
        }
        // Nothing can be saved of a deleted file once its recorder has gone, and one that is locked makes a new recorder wait.
        let is_unbroken = mishaps.iter().all(|(_, mishap)| *mishap != Mishap::RecorderIsOff)
            && self.flink.script.faults.iter().all(|(.., way)| *way != Misbehaviour::Panics);
        self.outsider.take_if(|(mishap, _)| !is_on(*mishap));
        for (mishap, sql) in
            [(Mishap::Reader, "BEGIN; SELECT count(*) FROM answers"), (Mishap::Locker, "BEGIN EXCLUSIVE")]
        {
            if is_on(mishap)
                && self.outsider.is_none()
                && self.file.exists()
                && (is_unbroken || mishap == Mishap::Reader)
            {
                let connection = rusqlite::Connection::open(&self.file).unwrap();
                self.outsider = connection.execute_batch(sql).is_ok().then_some((mishap, connection));
            }
        }
        if is_unbroken
            && mishaps.iter().any(|(during, mishap)| *mishap == Mishap::FileIsDeleted && during.start == now_ms)
        {
            drop(std::fs::remove_file(&self.file));
        }
        match (is_on(Mishap::RecorderIsOff), self.recorder.is_some()) {
            (true, true) => self.stop_recorder().await,
            (false, false) => self.start_recorder(),
            _ => {}
        }
    }

    /// Returns the latest state.
    async fn run_until(&mut self, until_ms: i64) -> JobProgress {
        let until = tokio::time::Instant::now() + Duration::from_millis((until_ms - self.flink.now_ms()).max(0) as u64);
        while let Some(recorder) = &mut self.recorder
            && let Ok(news) = tokio::time::timeout_at(until, recorder.next()).await
        {
            let progress = news.unwrap_or_else(|| panic!("the recorder gave up: {:?}", recorder.latest().problem));
            self.observe(&progress);
        }
        tokio::time::sleep_until(until).await;
        self.recorder.as_ref().map(Feed::latest).unwrap_or_default()
    }

    async fn run(&mut self, schedule: &Schedule) {
        let changes = schedule.mishaps.iter().flat_map(|(during, _)| [during.start, during.end]);
        for at_ms in changes.chain([0, TROUBLED_MS]).collect::<BTreeSet<i64>>() {
            self.run_until(at_ms).await;
            self.bring_about(&schedule.mishaps).await;
        }
        let newest = self.flink.newest_at(TROUBLED_MS);
        let mut has_caught_up = false;
        while !has_caught_up {
            assert!(self.flink.now_ms() < TROUBLED_MS + RECOVERY_MS, "it never caught up");
            let progress = self.run_until(self.flink.now_ms() + 1_000).await;
            has_caught_up = (progress.is_complete && progress.problem.is_none() && progress.write_problem.is_none())
                && progress
                    .loaded
                    .is_some_and(|(job, _)| job.unread.is_empty() && self.announced.last() > Some(&newest));
        }
        self.stop_recorder().await;

        let recording = open(&self.file);
        let job = recording.job();
        for &id in &self.announced {
            let key = job.checkpoints.iter().find(|c| c.key.id == id).unwrap_or_else(|| panic!("{id} is lost")).key;
            let detail = recording.detail(key).unwrap();
            let times: Vec<i64> = detail.subtasks().map(|s| s.report().unwrap().timings.end_to_end.0 as i64).collect();
            assert_eq!(times, OPERATORS.map(|_| SimulatedFlink::duration_ms(id)));
        }
        self.assert_health_is_earned(&job);
        let missed: Vec<i64> = (1..=newest).filter(|id| !self.announced.contains(id)).collect();
        assert!(missed.is_empty() || !schedule.lets_every_checkpoint_through(), "missed {missed:?}");
    }
}

fn simulate(schedule: &Schedule, disk: &Path) {
    let folder = TempDir::new_in(disk).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async { Simulation::new(schedule.script.clone(), folder.path(), disk).run(schedule).await });
}

/// It runs itself again among small disks of its own, so that a full one is really full.
#[test]
fn no_announced_checkpoint_is_lost_and_no_job_is_healthy_unseen() {
    let Some(disks) = std::env::var_os(DISKS_VARIABLE).map(PathBuf::from) else {
        let disks = TempDir::new().unwrap();
        let mount =
            format!("for n in $(seq {THREADS}); do mkdir $n; mount -t tmpfs -o size=1m disk $n; done; exec \"$@\"");
        let mut command = assert_cmd::Command::new("unshare");
        command.args(["-rm", "sh", "-ec", &mount, "sh"]).arg(std::env::current_exe().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap()]).current_dir(disks.path());
        let output = command.env(DISKS_VARIABLE, disks.path()).output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        return assert!(
            output.status.success() && said.contains("1 passed"),
            "{said}{}",
            String::from_utf8_lossy(&output.stderr)
        );
    };
    let failing_seeds = |thread: u64| {
        let fails = |&seed: &u64| {
            let schedule = Schedule::random(seed);
            let outcome = std::panic::catch_unwind(|| simulate(&schedule, &disks.join((thread + 1).to_string())));
            outcome.inspect_err(|_| println!("seed {seed}: {schedule:?}\n")).is_err()
        };
        (thread..SCHEDULES).step_by(THREADS as usize).filter(fails).take(3).collect::<Vec<u64>>()
    };
    let failed: Vec<u64> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|thread| scope.spawn(move || failing_seeds(thread))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(failed, [0; 0]);
}

/// Flink forgets a checkpoint after 15 s here, which is how long one request can hang.
#[test]
fn nothing_but_flink_itself_makes_the_recorder_miss_a_checkpoint() {
    let (disk, always) = (TempDir::new().unwrap(), || 1_000..TROUBLED_MS);
    let calm = Script { interval_ms: 1_500, restarts_at_ms: vec![4_000], faults: Vec::new() };
    let hanging = [Subject::Metrics, Subject::Exceptions, Subject::Placement, Subject::Options];
    let faults = hanging.map(|subject| (0..TROUBLED_MS, subject, Misbehaviour::Hangs)).to_vec();
    for schedule in [
        Schedule { script: Script { faults, ..calm.clone() }, mishaps: Vec::new() },
        Schedule { script: calm.clone(), mishaps: vec![(always(), Mishap::Reader)] },
        Schedule { script: calm, mishaps: vec![(always(), Mishap::Locker)] },
    ] {
        assert!(schedule.lets_every_checkpoint_through());
        simulate(&schedule, disk.path());
    }
}

#[tokio::test(start_paused = true)]
async fn a_recorder_that_panics_says_so_and_starts_again() {
    let folder = TempDir::new().unwrap();
    let faults = vec![(5_000..7_000, Subject::List, Misbehaviour::Panics)];
    let mut simulation = Simulation::recording(&folder, faults);
    assert!(simulation.run_until(7_000).await.problem.unwrap().contains("stopped unexpectedly (a planted panic)"));
    assert_eq!(simulation.run_until(15_000).await.problem, None);
    assert!(simulation.announced.iter().copied().take(10).eq(1..=10));
}

#[tokio::test(start_paused = true)]
async fn a_recording_goes_on_whole_when_its_file_is_moved_deleted_or_replaced() {
    let (folder, elsewhere) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let (mut simulation, file) = (Simulation::recording(&folder, Vec::new()), folder.path().join("job"));
    simulation.run_until(30_000).await;
    let before = Vec::from_iter(simulation.announced.clone());

    std::fs::rename(&file, elsewhere.path().join("moved")).unwrap();
    assert!(simulation.run_until(45_000).await.file_news.unwrap().contains("was moved or deleted"));
    assert_eq!(ids(&open(&elsewhere.path().join("moved")).job())[..before.len()], before);

    // With the folder goes the lock.
    std::fs::remove_dir_all(folder.path()).unwrap();
    simulation.run_until(60_000).await;
    assert!(Recording::is_being_recorded(&file));

    std::fs::write(folder.path().join("mine"), "mine").unwrap();
    std::fs::rename(folder.path().join("mine"), &file).unwrap();
    assert!(simulation.run_until(75_000).await.file_news.unwrap().contains("was replaced"));
    simulation.stop_recorder().await;
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "mine");
    let recording = open(&folder.path().join("job-2"));
    assert_eq!(ids(&recording.job())[..40], Vec::from_iter(1..=40));
    assert!(exported_rows(&recording).len() >= 40 * OPERATORS.len());
}

#[tokio::test(start_paused = true)]
async fn a_file_that_is_overwritten_in_place_is_left_alone_and_a_new_one_begun() {
    let other = std::fs::read(test_file("formats/snapshot-2.barrierscope")).unwrap();
    for bytes in [&other[..], b"", b"some notes"] {
        let folder = TempDir::new().unwrap();
        let mut simulation = Simulation::recording(&folder, Vec::new());
        simulation.run_until(2_500).await;
        std::fs::write(folder.path().join("job"), bytes).unwrap();
        let news = simulation.run_until(20_000).await.file_news.unwrap();
        assert!(news.contains("was overwritten or damaged") && news.contains("A new recording begins in"), "{news}");
        simulation.stop_recorder().await;
        assert_eq!(ids(&open(&folder.path().join("job-2")).job())[..12], Vec::from_iter(1..=12));
        assert!(std::fs::read(folder.path().join("job")).unwrap() == bytes);
    }
}

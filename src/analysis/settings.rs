//! A job's checkpoint settings in words.

use crate::model::{Checkpoint, CheckpointConfig, CheckpointStatus, Job, Millis, Retention};

/// Flink stores "unlimited" as the largest Java int.
const UNLIMITED: u64 = i32::MAX as u64;
/// The first incremental checkpoints upload everything, too.
const FULL_UPLOADS_TO_DOUBT: usize = 3;
const INCREMENTAL: &str = "Incremental";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub name: &'static str,
    /// `None` when Flink does not report it.
    pub value: Option<String>,
    pub meaning: &'static str,
    pub is_inferred: bool,
}

/// Empty unless the job has checkpoint settings.
pub fn checkpoint_settings(job: &Job) -> Vec<Setting> {
    let Some(config) = job.checkpointing.config() else { return Vec::new() };
    let time = |value: Option<Millis>| value.map(Millis::as_setting);
    let switch = |value: Option<bool>| value.map(|on| if on { "on" } else { "off" }.to_owned());
    let count = |value: Option<u64>| value.map(|n| if n >= UNLIMITED { "unlimited".to_owned() } else { n.to_string() });
    let retention = config.retention.map(|retention| match retention {
        Retention::Never => "never".to_owned(),
        Retention::OnFailure => "on failure only".to_owned(),
        Retention::OnFailureAndCancel => "on failure and cancel".to_owned(),
    });
    let aligned_timeout =
        config.aligned_timeout.map(|t| if t == Millis::ZERO { "none".to_owned() } else { t.as_setting() });

    let mut settings = vec![
        ("Interval", time(config.interval).or(Some("disabled".to_owned())), "How often a checkpoint is triggered."),
        (
            "Mode",
            Some(config.guarantee.label().to_owned()),
            "At-least-once does not block inputs while barriers align.",
        ),
        ("Timeout", time(config.timeout), "A checkpoint that takes longer fails."),
        ("Minimum pause", time(config.min_pause), "The least time from the end of one checkpoint to the next."),
        ("Concurrent checkpoints", count(config.max_concurrent), "How many may be in progress at once."),
        ("Tolerated failures", count(config.tolerable_failures), "More failures in a row than this restart the job."),
        (
            "Unaligned checkpoints",
            switch(Some(config.unaligned)),
            "Barriers overtake queued records, which are stored.",
        ),
        ("Aligned timeout", aligned_timeout, "With unaligned on: how long a checkpoint first tries to align."),
        ("Kept after the job ends", retention, "Whether the last checkpoint is left for a manual restore."),
        ("State backend", config.state_backend.clone(), "Where working state lives."),
        ("Checkpoint storage", config.storage.clone(), "Where checkpoints are written."),
        (INCREMENTAL, inferred_incremental(job), "Inferred from the two sizes, because Flink does not report it."),
        ("After tasks finish", switch(config.after_tasks_finish), "Whether checkpoints go on once some tasks finish."),
        ("State changelog", switch(config.changelog), "State changes are uploaded continuously."),
    ];
    if config.changelog == Some(true) {
        let interval = time(config.changelog_materialization_interval);
        settings.push(("Changelog materialization", interval, "How often the full state is uploaded."));
        settings.push(("Changelog storage", config.changelog_storage.clone(), "Where the changelog is written."));
    }
    settings
        .into_iter()
        .map(|(name, value, meaning)| Setting { name, value, meaning, is_inferred: name == INCREMENTAL })
        .collect()
}

/// Equal sizes prove nothing: an incremental checkpoint may have rewritten every file.
fn inferred_incremental(job: &Job) -> Option<String> {
    let completed = job.checkpoints.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint());
    let mut sizes = completed.filter_map(|checkpoint| checkpoint.sizes.checkpointed.zip(checkpoint.sizes.state));
    if sizes.clone().any(|(uploaded, full)| uploaded < full) {
        return Some("on".to_owned());
    }
    sizes.nth(FULL_UPLOADS_TO_DOUBT - 1).map(|_| "no sign of it".to_owned())
}

/// "aligned, exactly-once, every 3 s"
pub fn one_line(config: &CheckpointConfig) -> String {
    let Some(interval) = config.interval else { return "checkpointing disabled".to_owned() };
    let alignment = match (config.unaligned, config.aligned_timeout) {
        (false, _) => "aligned".to_owned(),
        (true, None | Some(Millis::ZERO)) => "unaligned".to_owned(),
        (true, Some(timeout)) => format!("unaligned after {}", timeout.as_setting()),
    };
    format!("{alignment}, {}, every {}", config.guarantee.label(), interval.as_setting())
}

/// Whether a cluster option bears on checkpoints.
pub fn is_about_checkpoints(key: &str) -> bool {
    const PREFIXES: [&str; 6] = [
        "execution.checkpointing.",
        "execution.state-recovery.",
        "state.",
        "restart-strategy",
        "taskmanager.network.memory.",
        "taskmanager.memory.segment-size",
    ];
    PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// The cluster options that bear on checkpoints. `None` if the source lacks the cluster's configuration.
pub fn cluster_options(job: &Job) -> Option<Vec<(&str, &str)>> {
    let options = job.cluster_options.as_ref()?.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    Some(options.filter(|(key, _)| is_about_checkpoints(key)).collect())
}

/// What cancelling does to the job's state, and whether that state may be lost.
pub fn fate_on_cancel(job: &Job) -> (String, bool) {
    let of_this_start =
        || job.checkpoints.iter().rev().take_while(|checkpoint| Some(checkpoint.key.triggered_at) >= job.started_at);
    let path_of = |wanted: fn(&Checkpoint) -> bool| {
        of_this_start().find(|checkpoint| wanted(checkpoint))?.external_path.as_deref()
    };
    let savepoint = path_of(|c| c.status == CheckpointStatus::Completed && c.kind.is_savepoint());
    let restored = job
        .latest_restore
        .as_ref()
        .and_then(|restore| Some((restore.from_savepoint, restore.external_path.as_deref()?)));
    let savepoint = savepoint.or(restored.filter(|&(is_savepoint, _)| is_savepoint).map(|(_, path)| path));
    let fallback =
        savepoint.map_or("No savepoint of it is known.".to_owned(), |path| format!("Its last savepoint is {path}."));
    let lost = |why: &str| {
        (
            format!(
                "State will be lost: {why}. {fallback} Stopping with a savepoint keeps it, as long as barriers get through."
            ),
            true,
        )
    };
    let kept = |place: String| {
        (format!("State is kept up to {place}. What came after that is processed again on a restore."), false)
    };
    match (
        job.checkpointing.config().and_then(|config| config.retention),
        path_of(Checkpoint::is_completed_checkpoint),
        restored,
    ) {
        _ if job.checkpointing.is_disabled() => lost("the job takes no checkpoints"),
        (Some(Retention::Never | Retention::OnFailure), ..) => {
            lost("Flink deletes this job's checkpoints when it is cancelled")
        }
        // The latest is soon replaced by the next, so only their folder is named.
        (Some(Retention::OnFailureAndCancel), Some(path), _) => kept(format!(
            "its last completed checkpoint, in {}",
            path.rsplit_once('/').map_or(path, |(folder, _)| folder)
        )),
        (Some(Retention::OnFailureAndCancel), None, Some((_, path))) => {
            kept(format!("{path}, from which it was restored"))
        }
        (Some(Retention::OnFailureAndCancel), None, None) => {
            lost("no checkpoint is known that it could be restored from")
        }
        (None, ..) => (
            format!("State may be lost: Flink has not said whether this job's checkpoints outlast it. {fallback}"),
            true,
        ),
    }
}

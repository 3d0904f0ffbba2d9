use serde::Deserialize;

use super::{Long, parse};
use crate::flink::{Answer, Error};
use crate::model::{CheckpointConfig, Guarantee, Millis, Retention};

/// Java's `Long.MAX_VALUE`, which Flink uses for "never".
const NEVER: Millis = Millis(i64::MAX as u64);

#[derive(Deserialize)]
struct Wire {
    mode: Mode,
    interval: i64,
    timeout: Long,
    min_pause: Long,
    max_concurrent: Long,
    tolerable_failed_checkpoints: Long,
    unaligned_checkpoints: Option<bool>,
    aligned_checkpoint_timeout: Long,
    externalization: Option<Externalization>,
    state_backend: Option<String>,
    checkpoint_storage: Option<String>,
    checkpoints_after_tasks_finish: Option<bool>,
    state_changelog_enabled: Option<bool>,
    changelog_periodic_materialization_interval: Long,
    changelog_storage: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    ExactlyOnce,
    AtLeastOnce,
}

#[derive(Deserialize)]
struct Externalization {
    enabled: bool,
    delete_on_cancellation: bool,
}

pub(super) fn config(answer: &Answer) -> Result<CheckpointConfig, Error> {
    let wire: Wire = parse(answer)?;
    // Flink says "Unknown" while no execution graph is running.
    let known = |name: Option<String>| name.filter(|name| name != "Unknown");
    Ok(CheckpointConfig {
        guarantee: match wire.mode {
            Mode::ExactlyOnce => Guarantee::ExactlyOnce,
            Mode::AtLeastOnce => Guarantee::AtLeastOnce,
        },
        interval: Long(Some(wire.interval)).millis().filter(|&interval| interval != NEVER),
        timeout: wire.timeout.millis(),
        min_pause: wire.min_pause.millis(),
        max_concurrent: wire.max_concurrent.count(),
        tolerable_failures: wire.tolerable_failed_checkpoints.count(),
        unaligned: wire.unaligned_checkpoints == Some(true),
        aligned_timeout: wire.aligned_checkpoint_timeout.millis().map(|t| if t == NEVER { Millis::ZERO } else { t }),
        retention: wire.externalization.map(|external| match (external.enabled, external.delete_on_cancellation) {
            (false, _) => Retention::Never,
            (true, true) => Retention::OnFailure,
            (true, false) => Retention::OnFailureAndCancel,
        }),
        state_backend: known(wire.state_backend),
        storage: known(wire.checkpoint_storage),
        after_tasks_finish: wire.checkpoints_after_tasks_finish,
        changelog: wire.state_changelog_enabled,
        changelog_materialization_interval: wire.changelog_periodic_materialization_interval.millis(),
        changelog_storage: known(wire.changelog_storage),
    })
}

//! Snapshots that are slow because there is more to write: always in one subtask, or now here and now there.

use super::prelude::*;
use crate::analysis::stats::percentile;
use crate::model::{Bytes, Charge, ChargeKind, Checkpoint, OperatorId};

/// The same subtask must upload the most this often before that is more than chance.
const MIN_CHECKPOINTS_FOR_SKEW: usize = 3;

pub fn find(evidence: &Evidence<'_>) -> Vec<Candidate> {
    let snapshots = evidence.charges.only(|charge| matches!(charge.kind, ChargeKind::Sync | ChargeKind::Async));
    let by_operator = snapshots.grouped(|charge| &charge.subtask.operator);
    let explain = |(operator, charges): (&&OperatorId, &Charges<'_>)| {
        [skew(evidence, charges), compaction(evidence, operator, charges)]
    };
    by_operator.iter().flat_map(explain).flatten().collect()
}

/// Before Flink 1.15 the sizes do not show whether checkpoints are incremental.
fn may_compact(evidence: &Evidence<'_>) -> bool {
    let backend = evidence.job.checkpointing.config().and_then(|config| config.state_backend.as_deref());
    let is_incremental = |checkpoint: &&Checkpoint| checkpoint.sizes.checkpointed < checkpoint.sizes.state;
    backend.is_some_and(|name| name.contains("RocksDB") || name.contains("ForSt"))
        && evidence.recent.iter().any(is_incremental)
}

fn skew(evidence: &Evidence<'_>, snapshots: &Charges<'_>) -> Option<Candidate> {
    let uneven = snapshots.only(|charge| charge.holds_most() || charge.uploads_most());
    let (_, own) = uneven.grouped(|charge| charge.subtask.index).into_iter().max_by_key(|(_, own)| own.cost())?;
    let subtask = &own.0.last()?.charge.subtask;
    let usual = |size: fn(&Charge) -> Option<Bytes>| own.usual(|charge| Some(size(charge)?.0)).map(Bytes);
    let recurs =
        own.checkpoints() >= MIN_CHECKPOINTS_FOR_SKEW && uneven.dominant(|charge| charge.subtask.index).is_some();
    let time = own.usual_time();
    let (fault, measured) = if own.dominant(Charge::holds_most) == Some(true) {
        let (held, peers) = (usual(|charge| charge.full_state)?, usual(|charge| charge.peers_full_state)?);
        (
            Fault::LargeState,
            format!("It holds {held} while its median peer has {peers}, and its snapshot takes {time}."),
        )
    } else if recurs || !may_compact(evidence) {
        let (written, peers) = (usual(|charge| charge.state)?, usual(|charge| charge.peers_state)?);
        let fault = if usual(|charge| charge.full_state).is_some() { Fault::BusyState } else { Fault::LargeState };
        (fault, format!("It uploads {written} while its median peer uploads {peers}, and that takes {time}."))
    } else {
        return None;
    };
    let summary = format!("{} {}", evidence.describe(subtask), evidence.holds_up(own.checkpoints()));
    let explained =
        if fault == Fault::LargeState { uneven.only(|c| c.holds_most() || c.full_state.is_none()) } else { own };
    Some(Candidate::new(fault, summary).at(subtask).because(measured).explaining(&explained))
}

fn compaction(evidence: &Evidence<'_>, operator: &OperatorId, snapshots: &Charges<'_>) -> Option<Candidate> {
    let uploaded = |checkpoint: &Checkpoint| {
        let sizes = checkpoint.operator_digest(operator)?.sizes;
        Some(sizes.checkpointed.or(sizes.state)?.0)
    };
    let completed = || evidence.recent.iter().filter(|checkpoint| checkpoint.is_completed_checkpoint());
    let usual_bytes = percentile(&mut completed().filter_map(|c| uploaded(c)).collect::<Vec<u64>>(), 25)?;
    let is_burst =
        |checkpoint: &Checkpoint| uploaded(checkpoint) > Some(usual_bytes.saturating_mul(Charge::OUTLIER_FACTOR));
    // Subtasks with equal input compact at the same time. Unlike more input, that stops again.
    let do_bursts_end = completed().skip_while(|c| !is_burst(c)).any(|c| !is_burst(c));
    let bursts = snapshots
        .of_kind(ChargeKind::Async)
        .only_in(|checkpoint, charge| charge.uploads_most() || (do_bursts_end && is_burst(checkpoint)));
    let most = Bytes(bursts.usual(|charge| Some(charge.state?.0)).filter(|_| may_compact(evidence))?);
    let measured = match bursts.dominant(Charge::uploads_most) {
        Some(true) => {
            let peers = Bytes(bursts.usual(|charge| Some(charge.peers_state?.0))?);
            format!(
                "A different subtask each time uploads {most}, while its peers upload {peers} and hold as much state."
            )
        }
        _ => format!(
            "Now and then each subtask uploads {most}, where all of them together usually upload {}.",
            Bytes(usual_bytes)
        ),
    };
    let summary = format!("{} {}", evidence.job.operator_label(operator), evidence.holds_up(bursts.checkpoints()));
    let candidate = Candidate::new(Fault::Compaction, summary).at(Place::operator(operator)).because(measured).because(
        format!("RocksDB compaction has rewritten its files, and uploading them again takes {}.", bursts.usual_time()),
    );
    Some(candidate.explaining(&bursts))
}

#[cfg(test)]
mod tests {
    use crate::analysis::diagnosis::builder::*;

    fn uploading(subtask: fn(usize) -> u32, ms: u64) -> JobBuilder {
        JobBuilder::new().checkpoints(12, |n, row| {
            if row.index == subtask(n) {
                row.at(JOIN).upload(ms, 30 * GIB);
            }
        })
    }

    #[test]
    fn a_different_uploader_each_time_is_compaction_and_the_same_one_is_skew() {
        assert_eq!(uploading(|n| n as u32, 8 * MINUTE).first().kind, Kind::Compaction);
        let first = uploading(|_| 5, 8 * MINUTE).first();
        assert_eq!((first.kind, first.place.subtask), (Kind::StateSkew, Some(5)));
    }

    #[test]
    fn compaction_that_leaves_room_is_a_note() {
        let job = uploading(|n| n as u32, 6 * MINUTE);
        assert_eq!((job.diagnose().verdict, job.first().kind), (Verdict::Healthy, Kind::Compaction));
    }
}
